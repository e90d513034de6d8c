// Chapter 13's calculator: is this call worth making, by each measured route?
(() => {
  const widget = document.getElementById("hurdle");
  if (!widget) return;
  const values = JSON.parse(widget.dataset.values);
  const ROUTES = { pyo3: "PyO3", ring: "Shared memory", socket: "Unix socket" };

  const field = (name, start) =>
    `<label><span>${name}</span><input type="number" min="0" step="any" value="${start}"></label>`;
  widget.innerHTML =
    field("Local work, µs", 10) +
    field("Speed-up", 3) +
    field("Bytes sent", 64) +
    '<output aria-live="polite"></output>';
  const inputs = [...widget.querySelectorAll("input")];

  const digits = (value) => Number(value.toPrecision(3)).toLocaleString("en");
  function time(ns) {
    const step = [1e3, 1e6, 1e9].filter((it) => Number(ns.toPrecision(3)) >= it).length;
    return `${digits(ns / 1000 ** step)} ${["ns", "µs", "ms", "s"][step]}`;
  }

  function row(route, work, speedup, bytes) {
    const name = `<th scope="row">${ROUTES[route]}</th>`;
    if (!(`${route}.floor` in values)) return `${name}<td colspan="4">not measured</td>`;
    const boundary = values[`${route}.floor`] + bytes * Math.max(values[`${route}.byte`], 0);
    const call = boundary + work / speedup;
    const cells = [
      speedup > 1 ? time((boundary * speedup) / (speedup - 1)) : "none",
      time(call),
      `${digits((100 * boundary) / call)}%`,
      call < work ? "call" : "stay",
    ];
    return name + cells.map((it) => `<td>${it}</td>`).join("");
  }

  function update() {
    const [work, speedup, bytes] = inputs.map((it) => it.valueAsNumber);
    const rows = () =>
      Object.keys(ROUTES).map((it) => `<tr>${row(it, 1000 * work, speedup, bytes)}</tr>`);
    widget.querySelector("output").innerHTML =
      work > 0 && speedup > 0 && bytes >= 0
        ? `<div class="results"><table><thead><tr><td></td><th>break-even work</th>
            <th>the call takes</th><th>boundary's share</th><th>verdict</th></tr></thead>
            <tbody>${rows().join("")}</tbody></table></div>`
        : "Give a work and a speed-up above zero, and zero or more bytes.";
  }

  // Left alone, mdBook would take the arrow keys as a request to turn the page.
  widget.addEventListener("keydown", (event) => event.stopPropagation());
  widget.addEventListener("input", update);
  update();
})();
