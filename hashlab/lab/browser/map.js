const REACH = 14
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }

export function render({ model }) {
  const map = new Scatter()
  const { box } = map
  box.insertAdjacentHTML(
    "beforeend",
    `<div class="ring" hidden></div><div class="tip" role="status" hidden></div>
    <div class="zoom"><button class="plain" aria-label="Zoom in">+</button
    ><button class="plain" aria-label="Zoom out">−</button></div>`,
  )
  const [ring, tip, buttons] = [...box.children].slice(2)
  let [chosen, dragged, settled] = [null, 0, ""]
  const items = () => map.spec?.data[0].customdata

  const cheapest = (cost) => {
    const costs = map.places.map((place) => cost(map.toPixels(place)))
    const least = Math.min(...costs)
    return least < Infinity ? costs.indexOf(least) : null
  }
  const pointer = (event) => {
    const { left, top } = box.getBoundingClientRect()
    return [event.clientX - left, event.clientY - top]
  }
  const near = ([x, y], reach) =>
    cheapest(([u, v]) => (Math.hypot(u - x, v - y) < reach ? Math.hypot(u - x, v - y) : Infinity))

  const point = (i) => {
    if (i === chosen || !items()) return
    chosen = i
    ring.hidden = tip.hidden = i === null
    box.classList.toggle("pointing", i !== null)
    if (i === null) return
    const [x, y] = map.toPixels(map.places[i])
    ring.style.translate = `${x}px ${y}px`
    const shift = (far) => (far ? "calc(-100% - 12px)" : "12px") // to the side that has room
    tip.style.cssText = `left: ${x}px; top: ${y}px; translate: ${shift(x > map.width / 2)} ${shift(y > map.height / 2)}`
    model.send_msg({ kind: "hover", item: items()[i] })
  }
  const pick = () => chosen !== null && model.send_msg({ kind: "click", item: items()[chosen] })

  const view = (factor, x, y) => {
    const within = (value, size) => Math.max(Math.min(value, size), -size)
    const [across, down] = [map.width, map.height].map((size) => (size * (factor - 1)) / 2)
    map.zoom = { factor, x: within(x, across), y: within(y, down) }
    box.classList.toggle("zoomed", factor > 1)
    point(null)
    map.paint()
  }
  const zoomBy = (by, [x, y]) => {
    const factor = Math.min(Math.max(map.zoom.factor * by, 1), 16)
    const [u, v, ratio] = [x - map.width / 2, y - map.height / 2, factor / map.zoom.factor]
    view(factor, u + (map.zoom.x - u) * ratio, v + (map.zoom.y - v) * ratio)
  }
  // The buttons zoom on the query, which is what one wants to see closely.
  const focus = () => {
    const query = map.spec?.data.find(({ meta }) => meta === "query")
    return query ? map.toPixels(map.frame(query)[0]) : [map.width / 2, map.height / 2]
  }
  buttons.children[0].addEventListener("click", () => zoomBy(2, focus()))
  buttons.children[1].addEventListener("click", () => zoomBy(1 / 2, focus()))

  const { canvas } = map
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return // a plain wheel scrolls the page
    event.preventDefault()
    zoomBy(Math.exp(-Math.max(Math.min(event.deltaY, 30), -30) / 100), pointer(event))
  })
  canvas.addEventListener("pointerdown", () => (dragged = 0))
  canvas.addEventListener("pointermove", (event) => {
    if (!event.buttons || map.zoom.factor === 1) return point(near(pointer(event), REACH))
    dragged += Math.hypot(event.movementX, event.movementY)
    view(map.zoom.factor, map.zoom.x + event.movementX, map.zoom.y + event.movementY)
  })
  canvas.addEventListener("click", (event) => {
    if (dragged > 4) return
    point(near(pointer(event), REACH))
    pick()
  })
  canvas.addEventListener("pointerleave", () => point(null))
  canvas.addEventListener("blur", () => point(null))
  canvas.addEventListener("keydown", (event) => {
    if (event.key === "Enter") pick()
    if (!(event.key in ARROWS)) return
    event.preventDefault()
    const [x, y] = chosen === null ? focus() : map.toPixels(map.places[chosen])
    const [across, down] = ARROWS[event.key]
    const next = cheapest(([u, v]) => {
      const [ahead, aside] = [(u - x) * across + (v - y) * down, (u - x) * down + (v - y) * across]
      const visible = u > 0 && u < map.width && v > 0 && v < map.height
      return ahead > 6 && visible ? ahead + 3 * Math.abs(aside) : Infinity
    })
    point(next ?? chosen)
  })

  const draw = () => {
    if (!model.drawing) return
    const spec = JSON.parse(model.drawing)
    const [from, before] = [map.places, map.spec?.layout.uirevision]
    const to = map.take(spec)
    if (items()) {
      canvas.tabIndex = 0
      canvas.role = "application"
      canvas.ariaLabel = "Map. The arrow keys choose an item, and Enter makes it the query."
    }
    if (before !== spec.layout.uirevision) map.zoom = { factor: 1, x: 0, y: 0 }
    const moved = settled !== (settled = String(to))
    if (moved) point(null)
    map.stop()
    const calm = matchMedia("(prefers-reduced-motion: reduce)").matches
    if (!moved || calm || from.length !== to.length) return map.paint(to)
    map.animate(450, (t) => map.paint(between(from, to, t * t * (3 - 2 * t)), t < 1))
  }
  model.on("tip", () => (tip.innerHTML = model.tip))
  const sizes = new ResizeObserver(() => map.paint())
  sizes.observe(box)
  model.on("drawing", draw)
  model.on("remove", () => sizes.disconnect())
  draw()
  return dimWhileBusy(model, box)
}
