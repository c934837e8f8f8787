// Tables of calls: a heading sorts, and a row opens its evidence beneath it.
(() => {
  const FIRST_ROWS = 20;
  const details = new Map();
  const collator = new Intl.Collator("en", { numeric: true });

  function onPress(element, action) {
    element.tabIndex = 0;
    element.onclick = action;
    element.onkeydown = (event) => event.key === "Enter" && action();
  }

  function detailOf(row) {
    const detail = document.createElement("tr"), cell = detail.insertCell();
    const content = document.getElementById(`${row.id}-detail`)?.content.cloneNode(true);
    const link = Object.assign(document.createElement("a"), { href: "#genome", textContent: "Show on the genome" });
    link.onclick = () => {
      const start = Number(row.dataset.start), end = Number(row.dataset.end);
      genome.showRegion(row.dataset.chrom, 2 * start - end, 2 * end - start);
    };
    detail.className = "detail";
    cell.colSpan = row.cells.length;
    cell.append(content ?? "Only the strongest calls have figures in this page. ", link);
    return detail;
  }

  function setOpen(row, open) {
    row.setAttribute("aria-expanded", open);
    details.get(row)?.remove();
    details.delete(row);
    if (open) row.after(details.set(row, detailOf(row)).get(row));
  }

  function sort(table, heading) {
    const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    const key = (row) => row.cells[heading.cellIndex].dataset.key ?? row.cells[heading.cellIndex].textContent;
    const compare = (a, b) => (key(a) === "NA") - (key(b) === "NA") ||
      direction * (key(a) - key(b) || collator.compare(key(a), key(b)));
    for (const row of [...table.querySelectorAll("tr[data-chrom]")].sort(compare)) {
      table.tBodies[0].append(row, ...(details.has(row) ? [details.get(row)] : []));
    }
    fold(table);
  }

  // A long table shows its first rows, and any that is open, until the reader asks for all.
  function fold(table) {
    table.querySelectorAll("tr[data-chrom]").forEach((row, rank) => {
      row.hidden = rank >= FIRST_ROWS && !details.has(row) && !table.dataset.whole;
    });
  }

  for (const table of document.querySelectorAll("table.calls")) {
    for (const heading of table.tHead.rows[0].cells) onPress(heading, () => sort(table, heading));
    const rows = [...table.tBodies[0].rows];
    for (const row of rows) {
      onPress(row, () => setOpen(row, !details.has(row)));
      row.addEventListener("reveal", () => {
        setOpen(row, true);
        fold(table);
        row.scrollIntoView();
      });
    }
    if ("open" in rows[0].dataset) setOpen(rows[0], true);
    fold(table);
    if (rows.length > FIRST_ROWS) {
      const more = Object.assign(document.createElement("button"), { className: "more" });
      more.textContent = `Show all ${rows.length.toLocaleString("en-US")} rows`;
      more.onclick = () => {
        table.dataset.whole = true;
        fold(table);
        more.remove();
      };
      table.parentNode.after(more);
    }
  }
  const follow = () => document.getElementById(location.hash.slice(1))?.dispatchEvent(new Event("reveal"));
  addEventListener("hashchange", follow);
  follow();
})();
