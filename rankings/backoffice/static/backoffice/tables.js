// Gives each cell its column's heading, which a phone shows beside it in place of the header row.
for (const table of document.querySelectorAll(".sheet > table:not(.ranks):has(thead), #result_list")) {
  const headings = [...table.tHead.rows[0].cells].map((cell) => cell.textContent.trim());
  for (const row of table.querySelectorAll("tbody tr")) {
    let column = 0;
    for (const cell of row.cells) {
      if (cell.colSpan < headings.length) cell.dataset.heading = headings[column];
      cell.classList.toggle("blank", !cell.innerHTML.trim());
      column += cell.colSpan;
    }
  }
  table.classList.add("stacked");
}
