// Tables: a heading sorts, the search filters, and a call's row opens its evidence beneath it.
const tables = (() => {
  const collator = new Intl.Collator("en", { numeric: true });
  const details = new Map(), all = [];
  const grouped = (number) => number.toLocaleString("en-US");

  function onPress(element, action) {
    element.tabIndex = 0;
    element.onclick = action;
    element.addEventListener("keydown", (event) => {
      if (event.target !== element || (event.key !== "Enter" && event.key !== " ")) return;
      event.preventDefault();
      action();
    });
  }

  // Each item has `keys` to sort by, lower-case `text` to search in, and `row()`. A long table shows `step` more at a time.
  function manage(table, noun, items, step) {
    const more = Object.assign(document.createElement("button"), { className: "more" });
    const status = Object.assign(document.createElement("span"), { className: "note" });
    let most = step, wanted = "";

    function render() {
      const matching = items.filter((item) => item.text.includes(wanted));
      const shown = matching.filter((item, rank) => rank < most || details.has(item.element)).map((item) => item.row());
      const focused = document.activeElement;
      table.tBodies[0].replaceChildren(...shown.flatMap((row) => (details.has(row) ? [row, details.get(row)] : row)));
      focused?.focus({ preventScroll: true });
      const hidden = matching.length - shown.length;
      more.hidden = !hidden;
      more.textContent = hidden > 25 * step ? `Show ${grouped(25 * step)} more` : `Show all ${grouped(matching.length)} rows`;
      status.textContent = wanted ? ` ${grouped(matching.length)} of ${grouped(items.length)} match the search.` : "";
      return matching.length;
    }

    function sort(heading) {
      const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
      const key = (item) => item.keys[heading.cellIndex] ?? "NA";
      items.sort((a, b) => (key(a) === "NA") - (key(b) === "NA") ||
        direction * (key(a) - key(b) || collator.compare(key(a), key(b))));
      render();
    }

    for (const heading of table.tHead.rows[0].cells) onPress(heading, () => sort(heading));
    more.onclick = () => {
      most += 25 * step;
      render();
    };
    table.parentNode.after(more, status);
    const filter = (text) => {
      wanted = text.toLowerCase();
      return render();
    };
    all.push({ table, noun, filter });
    render();
    return render;
  }

  function detailOf(row) {
    const detail = document.createElement("tr"), cell = detail.insertCell(), holder = document.createElement("div");
    const content = document.getElementById(`${row.id}-detail`)?.content.cloneNode(true);
    const button = Object.assign(document.createElement("button"), { textContent: "Show on the genome" });
    button.onclick = () => {
      const start = Number(row.dataset.start), end = Number(row.dataset.end);
      genome.showRegion(row.dataset.chrom, 2 * start - end, 2 * end - start);
      document.getElementById("genome").scrollIntoView();
    };
    detail.className = "detail";
    cell.colSpan = row.cells.length;
    holder.append(content ?? "Only the strongest calls have figures in this page. ", button);
    cell.append(holder);
    return detail;
  }

  // The rows of all calls, by id, whether or not their table shows them now.
  const calls = new Map();
  function setOpen(id, open) {
    const { row, render } = calls.get(id);
    row.setAttribute("aria-expanded", open);
    if (open) details.set(row, detailOf(row));
    else details.delete(row);
    render();
  }

  function toggle(row) {
    setOpen(row.id, !details.has(row));
    if (details.has(row)) links.set({ target: row.id });
    else if (links.state.target === row.id) links.set({ target: "" });
  }

  function reveal(id) {
    setOpen(id, true);
    if (!calls.get(id).row.isConnected) search.apply("");
    links.set({ target: id });
    calls.get(id).row.scrollIntoView();
  }

  for (const table of document.querySelectorAll("table.calls")) {
    const rows = [...table.tBodies[0].rows];
    const items = rows.map((row) => ({
      element: row,
      row: () => row,
      keys: [...row.cells].map((cell) => cell.dataset.key ?? cell.textContent),
      text: [...[...row.cells].map((cell) => cell.textContent), row.dataset.genes ?? ""].join("\n").toLowerCase(),
    }));
    const render = manage(table, table.dataset.noun, items, 20);
    for (const row of rows) {
      calls.set(row.id, { row, render });
      row.setAttribute("aria-expanded", false);
      onPress(row, () => toggle(row));
    }
    if ("open" in rows[0].dataset) setOpen(rows[0].id, true);
  }

  // Samples come as data, because there may be ten thousand.
  const samples = pageData.samples, sampleTable = document.querySelector("#samples table");
  const headings = [...sampleTable.tHead.rows[0].cells], letters = Object.values(samples.karyotypes);
  const written = (value, { digits, percent }) => value === null ? (digits ? "NA" : "")
    : percent ? `${(100 * value).toFixed(digits)}%` : digits ? value.toFixed(digits) : value;
  manage(sampleTable, "sample", samples.rows.map(([name, population, ...rest], number) => {
    const copies = letters.map((text) => (text[number] === "-" ? null : parseInt(text[number], 16)));
    const keys = [name, population, ...copies, ...rest];
    const row = () => {
      const made = document.createElement("tr");
      keys.forEach((value, column) => Object.assign(made.insertCell(), {
        textContent: written(value, headings[column].dataset),
        className: headings[column].className,
      }));
      return made;
    };
    return { keys, row, text: [name, population, ...rest.slice(-3)].join("\n").toLowerCase() };
  }), 20);

  links.onFollow(({ target }) => {
    if (!calls.has(target)) return;
    for (const row of [...details.keys()]) setOpen(row.id, false);
    setOpen(target, true);
    queueMicrotask(() => calls.get(target).row.scrollIntoView());
  });

  return {
    reveal,
    calls: () => [...calls.values()].map(({ row }) => row),
    // Filters every table, and gives the section, the noun and the number of matches of each.
    filter: (text) => all.map(({ table, noun, filter }) => ({ section: table.closest("section").id, noun, count: filter(text) })),
  };
})();
