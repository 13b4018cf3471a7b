// @ts-check
// Lists what is wrong with the pages in this document's frames, as the browser laid them out.

/** @type {(a: DOMRect, b: DOMRect) => boolean} */
const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

/**
 * @param {Element} figure
 * @returns {Generator<string>}
 */
function* faultsOfChart(figure) {
  const title = figure.querySelector("figcaption")?.textContent;
  const frame = figure.getBoundingClientRect();
  const labels = [...figure.querySelectorAll("text")];
  if (labels.length < 5) yield `${title}: the axes have ${labels.length} labels`;
  for (const [i, label] of labels.entries()) {
    const box = label.getBoundingClientRect();
    if (box.height < 10 && !label.matches(".moment")) yield `${title}: ${label.textContent} is too small to read`;
    if (box.left < frame.left - 1 || box.right > frame.right + 16) yield `${title}: ${label.textContent} sticks out`;
    if (labels.slice(i + 1).some((other) => overlap(box, other.getBoundingClientRect()))) yield `${title}: ${label.textContent} is overlapped`;
  }
  for (const key of figure.querySelectorAll(".legend path")) {
    const role = key.getAttribute("class");
    const lines = [...figure.querySelectorAll(`[role=img] path.${role}`)];
    const visible = lines.some((line) => {
      const box = line.getBoundingClientRect();
      return getComputedStyle(line).stroke !== "none" && box.width + box.height > 0;
    });
    if (!visible) yield `${title}: the legend has ${role}, which is not drawn`;
  }
}

/**
 * @param {Document} page
 * @returns {Generator<string>}
 */
function* faultsOfPage(page) {
  const root = page.documentElement;
  if (!page.querySelector("h1")?.textContent) yield "there is no headline";
  if (!page.querySelector("figure")) yield "there is no chart";
  if (page.querySelector("img, script")) yield "a name became markup";
  if (root.scrollWidth > root.clientWidth) yield `it is ${root.scrollWidth} wide in a window of ${root.clientWidth}`;
  for (const table of page.querySelectorAll(".table")) {
    if (table.scrollWidth > table.clientWidth + 1) yield `the table of ${table.querySelector("th")?.textContent} hides columns at ${root.clientWidth}`;
  }
  for (const figure of page.querySelectorAll("figure")) yield* faultsOfChart(figure);
}

addEventListener("load", () => {
  const faults = [...document.querySelectorAll("iframe")].flatMap((frame) =>
    frame.contentDocument ? [...faultsOfPage(frame.contentDocument)] : ["the page did not load"],
  );
  document.querySelector("output")?.append(faults.join("\n") || "sound");
});
