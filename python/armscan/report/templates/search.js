// The one search box. A contig, a region or a gene moves the plot, and any other text filters the tables.
const search = (() => {
  const box = document.getElementById("locus"), answer = document.getElementById("answer");
  const UNITS = { kb: 1e3, k: 1e3, mb: 1e6, m: 1e6, bp: 1 }, AROUND_A_POSITION = 100_000;
  const POSITION = String.raw`(\d[\d,_ ]*(?:\.\d+)?(?:e\+?\d+)?)\s*(kb?|mb?|bp)?`;
  const RANGE = new RegExp(String.raw`^(?:(.+)[:\t]\s*)?${POSITION}(?:\s*(?:[-–—]|\.\.)\s*${POSITION})?$`, "i");
  const grouped = (number) => number.toLocaleString("en-US");

  const genes = new Map();
  for (const [chrom, text] of Object.entries(pageData.genes)) {
    let start = 0;
    for (const [, name, step, length] of text.matchAll(/([^|]*);(\w+);(\w+)(?:\||$)/g)) {
      start += parseInt(step, 16);
      if (!genes.has(name.toLowerCase())) genes.set(name.toLowerCase(), { name, chrom, start, end: start + parseInt(length, 16) });
    }
  }

  // Moves the plot if `text` is a place. Returns what to tell the reader, or undefined if it is no place.
  function goTo(text) {
    const whole = genome.contigNamed(text);
    if (whole) {
      genome.showRegion(whole.name, whole.start, whole.end);
      return "";
    }
    const [, name, from, fromUnit, to, toUnit] = text.match(RANGE) ?? [];
    // A bare number is more likely to be a sample's name than a position.
    if (!from || !(name || to || fromUnit || from.includes(","))) return undefined;
    const contig = name ? genome.contigNamed(name.trim()) : genome.contigInView();
    if (!contig) return name ? `No contig is named ${name}.` : "Name the contig too, as in contig:start-end.";
    const bases = (digits, unit) => Math.round(digits.replace(/[,_ ]/g, "") * (UNITS[unit?.toLowerCase()] ?? 1));
    const start = bases(from, fromUnit ?? toUnit), end = to ? bases(to, toUnit ?? fromUnit) : start;
    if (end < start) return `The start, ${grouped(start)}, lies after the end, ${grouped(end)}.`;
    if (end < contig.start || start > contig.end) {
      return `${contig.name} has SNPs only from ${grouped(contig.start)} to ${grouped(contig.end)}.`;
    }
    const margin = to ? 0 : AROUND_A_POSITION;
    genome.showRegion(contig.name, start - margin, end + margin);
    return "";
  }

  function apply(text, ...notes) {
    const matches = tables.filter(text).filter(({ count }) => count && text);
    links.set({ search: text });
    const found = matches.flatMap(({ section, noun, count }) => [
      Object.assign(document.createElement("a"), { href: `#${section}`, textContent: `${grouped(count)} ${noun}${count > 1 ? "s" : ""}` }),
      " ",
    ]);
    answer.replaceChildren(...notes, ...found);
    return matches.length;
  }

  document.getElementById("controls").onsubmit = (event) => {
    event.preventDefault();
    const text = box.value.trim(), call = tables.calls().find((row) => row.id === text.toLowerCase());
    if (call) {
      apply("");
      return tables.reveal(call.id);
    }
    const gene = genes.get(text.toLowerCase()), refusal = gene ? undefined : goTo(text);
    if (refusal === "") return apply("");
    if (gene) {
      const margin = Math.max(gene.end - gene.start, AROUND_A_POSITION);
      genome.showRegion(gene.chrom, gene.start - margin, gene.end + margin);
      if (!apply(text, `${gene.name} lies at ${gene.chrom}:${grouped(gene.start)}-${grouped(gene.end)}. `)) apply("", answer.textContent);
    } else if (!apply(text) && text) apply("", refusal ?? `No contig, gene, call or sample matches ${text}.`);
  };
  box.oninput = () => box.value || apply("");

  links.onFollow(({ search: text }) => apply((box.value = text)));
  return { apply };
})();
