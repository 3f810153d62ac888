// A click on a column's title sorts by it, and a second click reverses the order.
// Cells with nothing to sort by stay at the bottom either way.
const collator = new Intl.Collator("en", { numeric: true });

for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => {
    const title = button.parentElement;
    const body = title.closest("table").tBodies[0];
    const isText = title.classList.contains("text");
    const before = title.getAttribute("aria-sort");
    const ascending = before ? before === "descending" : isText;
    const key = (row) => {
      const cell = row.cells[title.cellIndex];
      return isText ? cell.textContent : cell.dataset.value;
    };
    const rows = [...body.rows].sort((first, second) => {
      const [a, b] = [key(first), key(second)];
      if (!a || !b) return !a - !b;
      return (isText ? collator.compare(a, b) : a - b) * (ascending ? 1 : -1);
    });
    body.append(...rows);
    for (const other of title.parentElement.cells) other.removeAttribute("aria-sort");
    title.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  });
}
