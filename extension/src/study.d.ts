declare const study: Study;
export default study;
