// The zoomable plot. A "place" is a coordinate on the axis that holds all contigs end to end.
const genome = (() => {
  const data = pageData;
  const LEFT = 56, RIGHT = 8, TOP = 22, BOTTOM = 6, NARROWEST = 1000, LEAST_DRAG = 5;
  const MOST_TRACKS_AT_FIRST = 7, DOUBLE_CLICK_MS = 300;
  const style = getComputedStyle(document.documentElement);
  const colour = (name) => style.getPropertyValue(`--${name}`);
  const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer;
  const places = (text) => Float64Array.from(new Uint32Array(bytes(text)), (step) => step * data.unit);
  const grouped = (number) => Math.round(number).toLocaleString("en-US");

  const { names, starts, ends } = data.contigs;
  const offsets = [0];
  names.forEach((_, k) => offsets.push(offsets[k] + ends[k] - starts[k] + 1 + data.gap));
  const indexOf = new Map(names.map((name, k) => [name, k]));
  const masked = places(data.masked), inversions = places(data.inversions), candidates = places(data.candidates);
  const holder = document.getElementById("tracks");
  const newCanvas = (parent) => parent.appendChild(document.createElement("canvas"));
  const tracks = data.tracks.map((track) => ({
    ...track,
    x: places(track.x),
    y: new Uint16Array(bytes(track.y)),
    called: places(track.called),
    skipped: places(track.skipped),
    height: track.threshold !== null && data.tracks.length < 18 ? 140 : 90,
    canvas: newCanvas(holder),
  }));
  const ruler = newCanvas(document.getElementById("ruler"));
  let low = 0, high = data.length, width = 0, selection = null, pendingClick;
  const visible = () => tracks.filter((track) => !track.canvas.hidden);

  // How many of the sorted `values` are at most `value`.
  function rank(values, value) {
    let first = 0, stop = values.length;
    while (first < stop) {
      const middle = (first + stop) >> 1;
      if (values[middle] <= value) first = middle + 1;
      else stop = middle;
    }
    return first;
  }
  const contigAt = (place) => Math.min(Math.max(rank(offsets, place) - 1, 0), names.length - 1);
  const clamp = (position, k) => Math.min(Math.max(position, starts[k]), ends[k]);
  const positionAt = (place, k) => clamp(place - offsets[k] + starts[k], k);
  const placeOf = (position, k) => offsets[k] + clamp(position, k) - starts[k];
  const across = (place) => LEFT + ((place - low) / (high - low)) * (width - LEFT - RIGHT);
  const pointed = (event) => low + ((event.offsetX - LEFT) / (width - LEFT - RIGHT)) * (high - low);

  function penFor(canvas, height) {
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    canvas.style.width = `${width}px`;
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${style.fontFamily}`;
    return pen;
  }

  function write(pen, text, x, y, align, ink = "soft-ink") {
    Object.assign(pen, { fillStyle: colour(ink), textAlign: align });
    pen.fillText(text, x, y);
  }

  function drawTrack(track) {
    const pen = penFor(track.canvas, track.height), depth = track.height - TOP - BOTTOM;
    const down = (value) => TOP + (depth * (track.high - value)) / (track.high - track.low);
    for (const [value, text] of track.ticks) write(pen, text, LEFT - 6, down(value) + 4, "right");
    write(pen, track.label, width - RIGHT, 15, "right");
    const room = width - LEFT - RIGHT - pen.measureText(track.label).width - 8;
    pen.font = `bold 12px ${style.fontFamily}`;
    let title = track.title;
    while (title.length > 2 && pen.measureText(title).width > room) title = `${title.slice(0, -2)}…`;
    write(pen, title, LEFT, 15, "left", "ink");
    pen.rect(LEFT, TOP, width - LEFT - RIGHT, depth);
    pen.clip();
    const bands = (stretches, name, least) => {
      pen.fillStyle = colour(name);
      for (let k = 0; k < stretches.length; k += 2) {
        const left = Math.max(across(stretches[k]), 0), right = Math.min(across(stretches[k + 1]), width);
        if (right >= left) pen.fillRect(left, TOP, Math.max(right - left, least), depth);
      }
    };
    bands(masked, "mask-band", 0);
    bands(candidates, "candidate-band", 1.5);
    bands(inversions, "inversion-band", 1.5);
    bands(track.skipped, "mask-band", 0);
    if (track.population !== null) bands(track.called, "sweep-band", 1.5);
    pen.fillStyle = "#0000000f";
    for (const [value] of track.ticks) pen.fillRect(LEFT, Math.round(down(value)), width, 1);
    pen.fillStyle = colour("light-grey");
    for (const [, start] of data.arms) pen.fillRect(Math.round(across(start)), TOP, 1, depth);

    const first = rank(track.x, low - 1 - track.bar), stop = rank(track.x, high + track.bar);
    const bar = Math.max(across(track.bar) - across(0), 0.3);
    const size = stop - first > 3000 ? 2 : 3;
    const dots = (from, to, fill, side) => {
      pen.fillStyle = fill;
      for (let k = Math.max(from, first); k < Math.min(to, stop); k++) {
        const x = across(track.x[k]), y = TOP + depth * (1 - track.y[k] / 65535);
        if (track.bar) pen.fillRect(x - bar / 2, y, bar, down(0) - y);
        else pen.fillRect(x - side / 2, y - side / 2, side, side);
      }
    };
    const greys = [colour("grey"), colour("light-grey")], firstContig = contigAt(low), lastContig = contigAt(high);
    for (let k = firstContig; k <= lastContig; k++) {
      const shade = firstContig === lastContig ? 0 : k % 2;
      dots(rank(track.x, offsets[k] - 1), rank(track.x, offsets[k + 1] - 1), greys[shade], size);
    }
    for (let k = 0; k < track.called.length; k += 2) {
      dots(rank(track.x, track.called[k] - 1), rank(track.x, track.called[k + 1]), track.colour, size + 0.5);
    }
    if (track.threshold !== null) {
      pen.fillStyle = colour("vermilion");
      for (let x = LEFT; x < width; x += 9) pen.fillRect(x, Math.round(down(track.threshold)), 5, 1);
    }
    if (selection?.track === track) {
      pen.fillStyle = "#0072b233";
      pen.fillRect(across(selection.from), TOP, across(selection.to) - across(selection.from), depth);
    }
  }

  function drawRuler() {
    const pen = penFor(ruler, data.arms.length ? 56 : 40), first = contigAt(low), last = contigAt(high);
    const rough = (high - low) / (width / 110), power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
    const withPositions = last - first < 3;
    let free = 0;
    for (let k = first; k <= last; k++) {
      const left = Math.max(across(offsets[k]), LEFT), right = Math.min(across(placeOf(ends[k], k)), width - RIGHT);
      if (right < left) continue;
      pen.fillStyle = colour(k % 2 && first < last ? "light-grey" : "grey");
      pen.fillRect(left, 0, right - left, 3);
      const half = pen.measureText(names[k]).width / 2, middle = (left + right) / 2;
      if (middle - half >= free && middle + half <= width) {
        write(pen, names[k], middle, withPositions ? 35 : 17, "center", "ink");
        free = middle + half + (right - left < half ? 50 : 6);
      }
      if (!withPositions) continue;
      for (let at = Math.ceil(positionAt(low, k) / step) * step; at <= positionAt(high, k); at += step) {
        const x = across(placeOf(at, k)), [unit, name] = step >= 1e4 ? [1e6, "Mb"] : [1e3, "kb"];
        write(pen, `${(at / unit).toLocaleString("en-US")} ${name}`, Math.min(x, width - 24), 19, "center");
        pen.fillRect(x - 0.5, 0, 1, 7);
      }
    }
    for (const [name, start, end] of data.arms) {
      const left = Math.max(across(start), LEFT), right = Math.min(across(end), width - RIGHT);
      if (right - left < 2) continue;
      pen.fillStyle = colour("grey");
      pen.fillRect(left, 40, right - left - 1, 2);
      if (pen.measureText(name).width < right - left) write(pen, name, (left + right) / 2, 54, "center");
    }
  }

  function draw() {
    width = holder.clientWidth;
    visible().forEach(drawTrack);
    drawRuler();
  }

  function show(from, to) {
    const length = Math.min(Math.max(to - from, NARROWEST), data.length);
    low = Math.min(Math.max((from + to - length) / 2, 0), data.length - length);
    high = low + length;
    draw();
    const first = contigAt(low), last = contigAt(high), whole = length >= data.length;
    const start = `${names[first]}:${grouped(positionAt(low, first))}`, end = grouped(positionAt(high, last));
    document.getElementById("view").value = whole && names.length > 1
      ? `All ${grouped(names.length)} contigs`
      : first === last ? `${start}-${end}` : `${start} to ${names[last]}:${end}`;
    // In the address, a view over several contigs is two places.
    const place = (at) => Math.round(first === last ? positionAt(at, first) : at);
    return whole ? "" : `${first === last ? `${names[first]}:` : ""}${place(low)}-${place(high)}`;
  }
  const move = (from, to) => links.set({ view: show(from, to) });
  const zoom = (factor, centre = (low + high) / 2) =>
    move(centre - (centre - low) * factor, centre + (high - centre) * factor);
  const pan = (share) => move(low + share * (high - low), high + share * (high - low));

  function showRegion(name, start, end) {
    const k = indexOf.get(name);
    move(placeOf(start, k), placeOf(end, k));
  }

  const extentOf = (k) => (k >= 0 ? { name: names[k], start: starts[k], end: ends[k] } : undefined);
  const bare = (name) => name.toLowerCase().replace(/^chr/, "");
  const contigNamed = (name) => extentOf(indexOf.get(name) ?? names.findIndex((own) => bare(own) === bare(name)));
  const contigInView = () => extentOf(contigAt(low) === contigAt(high) ? contigAt(low) : -1);

  // The row of the call under the pointer: this population's sweep, or else an inversion.
  function callAt(track, place) {
    const reach = (4 * (high - low)) / width;
    return tables.calls().find(({ dataset: call }) => {
      const k = indexOf.get(call.chrom), own = (call.population ?? track.population) === track.population;
      return own && placeOf(call.start, k) - reach <= place && place <= placeOf(call.end, k) + reach;
    });
  }

  function save() {
    const parts = [...visible().map((track) => track.canvas), ruler], sheet = document.createElement("canvas");
    Object.assign(sheet, { width: ruler.width, height: parts.reduce((sum, part) => sum + part.height, 0) });
    const pen = Object.assign(sheet.getContext("2d"), { fillStyle: "#fff" });
    pen.fillRect(0, 0, sheet.width, sheet.height);
    parts.reduce((top, part) => (pen.drawImage(part, 0, top), top + part.height), 0);
    const download = `armscan ${document.getElementById("view").value.replaceAll(",", "")}.png`.replace(/[^\w.-]+/g, "_");
    Object.assign(document.createElement("a"), { href: sheet.toDataURL(), download }).click();
  }

  // A box for each kind of track. Statistics start hidden where they would crowd out the calls.
  for (const kind of new Set(tracks.map((track) => track.kind))) {
    const own = tracks.filter((track) => track.kind === kind), label = document.createElement("label");
    const isStatistic = own[0].population !== null && own[0].threshold === null;
    const checked = !isStatistic || tracks.length <= MOST_TRACKS_AT_FIRST;
    const box = Object.assign(document.createElement("input"), { type: "checkbox", checked });
    const toggle = () => own.forEach((track) => (track.canvas.hidden = !box.checked));
    box.onchange = () => (toggle(), draw());
    toggle();
    label.append(box, kind);
    document.getElementById("kinds").append(label);
  }

  for (const track of tracks) {
    const { canvas } = track;
    canvas.setAttribute("role", "img");
    canvas.setAttribute("aria-label", track.title);
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      selection = { track, from: pointed(event), to: pointed(event) };
    };
    canvas.onpointermove = (event) => {
      const place = pointed(event), k = contigAt(place);
      canvas.title = `${names[k]}:${grouped(positionAt(place, k))}`;
      if (selection?.track !== track) return;
      selection.to = place;
      drawTrack(track);
    };
    canvas.onpointercancel = () => {
      selection = null;
      drawTrack(track);
    };
    canvas.onpointerup = () => {
      if (!selection) return;
      const { from, to } = selection;
      canvas.onpointercancel();
      clearTimeout(pendingClick);
      if (Math.abs(across(to) - across(from)) >= LEAST_DRAG) return move(Math.min(from, to), Math.max(from, to));
      // Opening a call scrolls the page, so it waits to see whether this click is the first of two.
      const call = callAt(track, to);
      if (call) pendingClick = setTimeout(() => tables.reveal(call.id), DOUBLE_CLICK_MS);
    };
    canvas.ondblclick = (event) => {
      clearTimeout(pendingClick);
      zoom(4, pointed(event));
    };
    canvas.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      zoom(Math.exp(event.deltaY / 200), pointed(event));
    };
  }

  const buttons = {
    "zoom-in": () => zoom(1 / 3),
    "zoom-out": () => zoom(3),
    "pan-left": () => pan(-0.5),
    "pan-right": () => pan(0.5),
    "zoom-reset": () => move(0, data.length),
    save,
  };
  for (const [id, action] of Object.entries(buttons)) document.getElementById(id).onclick = action;
  links.onFollow(({ view }) => {
    const [, name, ...ends] = view.match(/^(?:(.+):)?(\d+)-(\d+)$/) ?? [], k = indexOf.get(name);
    if (ends.length) show(...ends.map((end) => (k === undefined ? Number(end) : placeOf(end, k))));
    else show(0, data.length);
  });
  // A scroll bar or a narrower window changes the width.
  new ResizeObserver(() => holder.clientWidth !== width && requestAnimationFrame(draw)).observe(holder);
  show(low, high);
  return { showRegion, contigNamed, contigInView };
})();
