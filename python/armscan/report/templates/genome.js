"use strict";
// The zoomable plot. A "place" is a coordinate on the axis that holds all contigs end to end.
const genome = (() => {
  const data = JSON.parse(document.getElementById("genome-data").textContent);
  const LEFT = 56, RIGHT = 8, TOP = 22, BOTTOM = 6, NARROWEST = 1000, LEAST_DRAG = 5;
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
    height: track.colour ? (data.tracks.length > 5 ? 100 : 160) : 90,
    canvas: newCanvas(holder),
  }));
  const ruler = newCanvas(document.getElementById("ruler"));
  let low = 0, high = data.length, width = 0, selection = null;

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
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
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
    pen.font = `bold 12px ${style.fontFamily}`;
    write(pen, track.title, LEFT, 15, "left", "ink");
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
    if (track.threshold !== null) bands(track.called, "sweep-band", 1.5);
    pen.fillStyle = "#0000000f";
    for (const [value] of track.ticks) pen.fillRect(LEFT, Math.round(down(value)), width, 1);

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
    const pen = penFor(ruler, 40), first = contigAt(low), last = contigAt(high);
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
    const from = `${names[first]}:${grouped(positionAt(low, first))}`, to = grouped(positionAt(high, last));
    const whole = high - low >= data.length && names.length > 1;
    document.getElementById("view").value = whole
      ? `All ${grouped(names.length)} contigs`
      : first === last ? `${from}-${to}` : `${from} to ${names[last]}:${to}`;
  }

  function show(from, to) {
    const length = Math.min(Math.max(to - from, NARROWEST), data.length);
    low = Math.min(Math.max((from + to - length) / 2, 0), data.length - length);
    high = low + length;
    width = holder.clientWidth;
    tracks.forEach(drawTrack);
    drawRuler();
  }
  const zoom = (factor, centre = (low + high) / 2) =>
    show(centre - (centre - low) * factor, centre + (high - centre) * factor);
  const pan = (share) => show(low + share * (high - low), high + share * (high - low));

  function showRegion(name, start = 0, end = Infinity) {
    const k = indexOf.get(name);
    if (k !== undefined) show(placeOf(start, k), placeOf(end, k));
    return k !== undefined;
  }

  // The row of the call under the pointer: this track's sweep, or else an inversion.
  function callAt(track, place) {
    const reach = (4 * (high - low)) / width;
    return [...document.querySelectorAll("tr[data-chrom]")].find(({ dataset: call }) => {
      const k = indexOf.get(call.chrom), own = (call.track ?? track.title) === track.title;
      return own && placeOf(call.start, k) - reach <= place && place <= placeOf(call.end, k) + reach;
    });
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
      if (Math.abs(across(to) - across(from)) >= LEAST_DRAG) show(Math.min(from, to), Math.max(from, to));
      else callAt(track, to)?.dispatchEvent(new Event("reveal"));
    };
    canvas.ondblclick = (event) => zoom(4, pointed(event));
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
    "zoom-reset": () => show(0, data.length),
  };
  for (const [id, action] of Object.entries(buttons)) document.getElementById(id).onclick = action;
  document.getElementById("controls").onsubmit = (event) => {
    event.preventDefault();
    const text = document.getElementById("locus").value.trim();
    const [, name, ...bounds] = text.match(/^(.+):([\d,]+)-([\d,]+)$/) ?? [];
    if (!showRegion(text) && !showRegion(name, ...bounds.map((bound) => Number(bound.replaceAll(",", ""))))) {
      document.getElementById("view").value = `No contig is named ${name ?? text}`;
    }
  };
  addEventListener("resize", () => show(low, high));
  show(low, high);
  return { showRegion };
})();
