// Every page reads in full without this. It adds the questions' controls, and says when a result has grown old.
for (const tag of document.querySelectorAll("[data-fresh-until]")) {
  tag.hidden = new Date().toISOString().slice(0, 10) <= tag.dataset.freshUntil;
}

const controls = document.getElementById("question-controls");
if (controls) {
  const body = document.querySelector("#question-list tbody");
  const rows = [...body.rows];
  const { words, family, kind, order } = controls.elements;
  const update = () => {
    const wanted = words.value.toLowerCase().split(/\s+/);
    for (const row of rows) {
      const { id, family: itsFamily, kind: itsKind } = row.dataset;
      const text = `${row.querySelector("b").textContent} ${id}`.toLowerCase();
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
