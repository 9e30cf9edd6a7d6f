// A map: the items on a canvas, and what follows the theme in SVG above it. Text is set as text.

const PADDING = 14
// A map may be stretched this much to fill its place.
const MOST_STRETCH = 1.35

function element(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag)
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value)
  node.append(...children)
  return node
}

function symbol({ symbol, color, size }, x, y, kind) {
  const transform = `translate(${x} ${y}) scale(${size / 2})`
  return element("path", { class: kind, d: SYMBOLS[symbol], fill: color, transform })
}

// Plotly's names are escaped markup.
const plain = (markup) => new DOMParser().parseFromString(markup, "text/html").body.textContent

// The function that takes a trace's points to the square from -1/2 to 1/2, as the items span it.
function frameOf(items) {
  const scale = (values) => {
    const [low, high] = [Math.min(...values), Math.max(...values)]
    return (value) => (value - (low + high) / 2) / (high - low || 1)
  }
  const [across, up] = [scale(items.x), scale(items.y)]
  return ({ x, y }) => x.map((_, i) => [across(x[i]), -up(y[i])])
}

const between = (from, to, t) => to.map(([x, y], i) => [
  from[i][0] + t * (x - from[i][0]),
  from[i][1] + t * (y - from[i][1]),
])

class Scatter {
  spec = null
  places = []
  pictures = new Pictures(() => this.paint())
  spots = []
  shown = []
  zoom = { factor: 1, x: 0, y: 0 }

  constructor() {
    this.box = document.createElement("div")
    this.box.className = "chart"
    this.box.innerHTML = `<canvas></canvas><svg aria-hidden="true"></svg>`
    ;[this.canvas, this.svg] = this.box.children
  }

  take(spec) {
    this.spec = spec
    this.frame = frameOf(spec.data[0])
    this.canvas.dataset.points = spec.data[0].x.length
    return this.frame(spec.data[0])
  }

  toPixels([x, y]) {
    const [width, height] = [this.width - 2 * PADDING, this.height - 2 * PADDING]
    const across = Math.min(width, MOST_STRETCH * height) * this.zoom.factor
    const down = Math.min(height, MOST_STRETCH * width) * this.zoom.factor
    return [this.width / 2 + this.zoom.x + x * across, this.height / 2 + this.zoom.y + y * down]
  }

  // While the points move, the labels and marks would be out of place.
  paint(places = this.places, moving = false) {
    this.places = places
    this.width = this.box.clientWidth
    this.height = this.box.clientHeight
    if (!this.spec || !this.width) return
    this.spots = this.spotsNow()
    this.paintItems()
    this.plates = this.placeNames()
    this.shown = this.pictures.paint(this.canvas.getContext("2d"), moving ? [] : this.spots, this)
    this.svg.replaceChildren(...(moving ? [] : this.overlay()))
  }

  pixels(trace) {
    return this.frame(trace).map((place) => this.toPixels(place))
  }

  named(name) {
    return this.spec.data.filter((trace) => trace.meta === name)
  }

  get query() {
    return this.named("query").flatMap((trace) => this.pixels(trace))[0]
  }

  // What can be pointed at: the methods' results, the best first, and then the mapped items.
  spotsNow() {
    const found = this.named("marks").flatMap((trace) =>
      this.pixels(trace).map((at, rank) => ({ at, rank, item: trace.customdata?.[rank], marker: trace.marker })),
    )
    const items = (this.spec.data[0].customdata ?? []).map((item, cell) => ({ at: this.toPixels(this.places[cell]), item, cell }))
    return [...found.sort((a, b) => a.rank - b.rank), ...items]
  }

  paintItems() {
    const { color, colorscale } = this.spec.data[0].marker
    this.canvas.width = this.width * devicePixelRatio
    this.canvas.height = this.height * devicePixelRatio
    const pen = this.canvas.getContext("2d")
    const room = Math.min(this.width, this.height) * this.zoom.factor
    const radius = Math.min(Math.max((0.27 * room) / Math.sqrt(this.places.length), 1.9), 5)
    pen.scale(devicePixelRatio, devicePixelRatio)
    pen.globalAlpha = 0.7
    this.places.forEach((place, i) => {
      pen.fillStyle = colorscale ? colorscale[color[i]][1] : color
      pen.beginPath()
      pen.arc(...this.toPixels(place), radius, 0, 2 * Math.PI)
      pen.fill()
    })
  }

  overlay() {
    const { query } = this
    const base = this.named("base").flatMap((trace) => this.pixels(trace))
    const crosses = base.map(([x, y]) => `M${x - 2} ${y - 2}l4 4m0-4l-4 4`).join("")
    const links = (query && !this.shown.length ? this.named("marks") : []).map((trace) => {
      const d = this.pixels(trace).map((place) => `M${query}L${place}`).join("")
      return element("path", { class: "link", d, stroke: trace.marker.color })
    })
    // A result's symbol stands at its place, or on the corner of its picture.
    const marks = (this.shown.length ? this.shown : this.spots)
      .filter((spot) => spot.marker)
      .map(({ marker, at: [x, y], side = 0 }) => symbol(marker, x + side / 2 - 2 * !!side, y - side / 2 + 2 * !!side, "marks"))
    const labels = this.plates.flatMap(({ at: [x, y], width, name, stroke }) => [
      element("rect", { class: "plate", stroke, x: x - width / 2, y: y - 8.5, width, height: 17, rx: 8.5 }),
      element("text", { class: "label", x, y }, name),
    ])
    const star = this.named("query").map(({ marker }) => symbol(marker, ...query, "query"))
    return [element("path", { class: "base", d: crosses }), ...links, ...marks, ...labels, ...star]
  }

  // A class's name moves up or down to keep clear of the others, and is left out if it cannot.
  placeNames() {
    const pen = this.canvas.getContext("2d")
    const taken = this.query ? [[...this.query, 16]] : []
    let room = (this.width * this.height) / 140 // so that names hide an eighth of the map at most
    pen.font = "bold 12px system-ui, sans-serif"
    return this.spec.layout.annotations.flatMap(({ x, y, text, bordercolor }) => {
      const name = plain(text).replace(/^(.{7}).{2,}(.{5})$/u, "$1…$2")
      const width = Math.max(pen.measureText(name).width + 8, 17)
      const [[middle, wanted]] = this.pixels({ x: [x], y: [y] })
      if (middle < 0 || middle > this.width || width > room) return []
      const left = Math.min(Math.max(middle, width / 2 + 1), this.width - width / 2 - 1)
      const isClear = (top) =>
        Math.abs(top - this.height / 2) < this.height / 2 - 9 &&
        taken.every(([u, v, w]) => Math.abs(v - top) > 19 || Math.abs(u - left) > (w + width) / 2 + 2)
      const top = [0, -20, 20, -40, 40].map((step) => wanted + step).find(isClear)
      if (top === undefined) return []
      room -= width
      taken.push([left, top, width])
      return [{ at: [left, top], width, name, stroke: bordercolor }]
    })
  }

  // Call `step` with the share of `milliseconds` that has passed, until `stop` or another start.
  animate(milliseconds, step) {
    this.stop()
    const start = performance.now()
    const tick = () => {
      const t = Math.min((performance.now() - start) / milliseconds, 1)
      if (t < 1) this.request = requestAnimationFrame(tick)
      step(t)
    }
    tick()
  }

  stop() {
    cancelAnimationFrame(this.request)
  }
}
