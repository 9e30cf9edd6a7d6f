const MARGIN = { left: 36, right: 6, top: 8, bottom: 20 }

// Round values that span the numbers, at most `most` steps apart.
function roundTicks(numbers, most) {
  const [low, high] = numbers.length ? [Math.min(...numbers), Math.max(...numbers)] : [0, 1]
  const step = [0.01, 0.02, 0.05, 0.1, 0.2].find((s) => (high - low) / s <= most) ?? 0.5
  const first = Math.floor(low / step)
  const count = Math.max(Math.ceil(high / step) - first, 1) + 1
  return Array.from({ length: count }, (_, i) => (first + i) * step)
}

function keyLine(trace, ...after) {
  const line = document.createElement("span")
  const dots = { d: "M-6 0h12", stroke: trace.line.color, "stroke-width": 2, "stroke-dasharray": "3 1.5" }
  const shape = trace.mode === "lines" ? element("path", dots) : symbol(trace.marker, 0, 0, "icon")
  const icon = element("svg", { viewBox: "-6 -6 12 12" }, shape)
  line.append(icon, plain(trace.name), ...after)
  return line
}

// A method that does not have the parameter is a level line, with one value everywhere.
const valueAt = (trace, x) => trace.y[trace.mode === "lines" ? 0 : trace.x.indexOf(x)]

export function render({ model }) {
  const box = document.createElement("div")
  box.className = "curve-box"
  box.innerHTML = `<div class="key"></div>
    <div class="chart"><svg role="img"></svg><div class="tip readout" hidden></div></div>`
  const [key, chart] = box.children
  const [svg, tip] = chart.children
  let spec = null

  const column = (value, left, right, top, bottom) => {
    const place = { x: left, y: top, width: right - left, height: bottom - top }
    const area = element("rect", { class: "column", "data-value": value, ...place })
    area.addEventListener("click", () => model.send_msg(value))
    area.addEventListener("pointerleave", () => (tip.hidden = true))
    area.addEventListener("pointermove", (event) => {
      const lines = spec.data.map((trace) => {
        const number = document.createElement("b")
        number.textContent = valueAt(trace, value)?.toFixed(3) ?? "–"
        return keyLine(trace, number)
      })
      tip.replaceChildren(...lines)
      placeTip(tip, chart, (left + right) / 2, event.offsetY)
    })
    return area
  }

  const paint = () => {
    if (!spec || !chart.clientWidth) return
    const { left, top } = MARGIN
    const [right, bottom] = [chart.clientWidth - MARGIN.right, chart.clientHeight - MARGIN.bottom]
    const xs = spec.layout.xaxis.tickvals
    const ys = roundTicks(spec.data.flatMap((trace) => trace.y), (bottom - top) / 26)
    // Evenly spaced, like the slider's stops.
    const X = (x) => left + 14 + (xs.indexOf(x) / (xs.length - 1 || 1)) * (right - left - 28)
    const Y = (y) => bottom - ((y - ys[0]) / (ys.at(-1) - ys[0])) * (bottom - top)
    const current = spec.layout.shapes[0].x0
    const edge = (i) => (i === 0 ? left : i === xs.length ? right : (X(xs[i - 1]) + X(xs[i])) / 2)

    const band = { x: X(current) - 11, y: top, width: 22, height: bottom - top, rx: 3 }
    const axes = [
      element("rect", { class: "band", ...band }),
      ...ys.flatMap((y) => [
        element("line", { class: "grid", x1: left, x2: right, y1: Y(y), y2: Y(y) }),
        element("text", { x: left - 5, y: Y(y) + 4, "text-anchor": "end" }, y.toFixed(2)),
      ]),
      ...xs.map((x) => {
        const look = { class: x === current ? "current" : "", "text-anchor": "middle" }
        return element("text", { x: X(x), y: bottom + 16, ...look }, x)
      }),
    ]
    const lines = spec.data.flatMap((trace) => {
      const places = trace.x.map((x, i) => [X(x), Y(trace.y[i])])
      const level = trace.mode === "lines"
      const look = { class: level ? "curve level" : "curve", stroke: trace.line.color }
      const marker = (i) => ({ ...trace.marker, size: trace.x[i] === current ? 12 : 8 })
      const points = level ? [] : places.map(([x, y], i) => symbol(marker(i), x, y, "point"))
      return [element("polyline", { points: places.join(" "), ...look }), ...points]
    })
    const columns = xs.map((x, i) => column(x, edge(i), edge(i + 1), top, chart.clientHeight))
    svg.replaceChildren(...axes, ...lines, ...columns)
  }

  const draw = (figure) => {
    spec = figure
    key.replaceChildren(...spec.data.map((trace) => keyLine(trace)))
    const told = spec.data.map(({ name, y }) => `${plain(name)}: ${y.map((v) => v.toFixed(2))}`)
    svg.setAttribute("aria-label", `mAP at ${spec.layout.xaxis.tickvals}. ${told.join("; ")}`)
    tip.hidden = true
    paint()
  }
  follow(model, chart, draw, paint)
  return dimWhileBusy(model, box)
}
