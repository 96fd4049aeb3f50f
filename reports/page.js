// Every page reads in full without this. It adds the questions' controls, and says when a result has grown old.
for (const tag of document.querySelectorAll("[data-fresh-until]")) {
  tag.hidden = new Date().toISOString().slice(0, 10) <= tag.dataset.freshUntil;
}

const controls = document.getElementById("question-controls");
if (controls) {
  const body = document.querySelector("#question-list tbody");
  const rows = [...body.rows];
  const { words, family, kind, order } = controls.elements;
  // Keyboards and pages differ in their quotation marks, so Find ignores them, as it does case.
  const searchable = (text) => text.normalize("NFKC").toLowerCase().replace(/[\p{Quotation_Mark}`ʼ]/gu, "");
  const update = () => {
    const wanted = searchable(words.value).split(/\s+/);
    for (const row of rows) {
      const { id, family: itsFamily, kind: itsKind } = row.dataset;
      const text = searchable(`${row.querySelector("b").textContent} ${id}`);
      row.hidden = !(
        wanted.every((word) => text.includes(word)) &&
        ["", itsFamily].includes(family.value) &&
        (!kind.value || itsKind.split(" ").includes(kind.value))
      );
    }
    const [key, sign] = order.value.split(" ");
    const value = (row) => (key in row.dataset ? sign * row.dataset[key] : Number.MAX_VALUE);
    body.append(...[...rows].sort((a, b) => value(a) - value(b)));
    controls.elements.shown.value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} shown`;
  };
  controls.addEventListener("input", update);
  // After Back or Forward the browser refills the controls, later than these events and with no input event.
  for (const name of ["pageshow", "popstate"]) addEventListener(name, () => setTimeout(update));
  controls.addEventListener("submit", (event) => event.preventDefault());
  for (const link of document.querySelectorAll('a[href="#questions"], a[href^="#q-"]')) {
    link.addEventListener("click", () => {
      [words.value, family.value, kind.value] = ["", link.dataset.family ?? "", link.dataset.kind ?? ""];
      update();
    });
  }
  const openCounts = () => document.getElementById(location.hash.slice(1))?.querySelector("th details")?.setAttribute("open", "");
  addEventListener("hashchange", () => location.hash.startsWith("#q-") && openCounts());
  if (location.hash.startsWith("#q-")) openCounts();
  controls.hidden = false;
  update();
}
