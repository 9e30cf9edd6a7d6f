// Pointing, picking and zooming on a map, by mouse, touch and keyboard.

const REACH = 14
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }

function cheapest(spots, cost) {
  const costs = spots.map(({ at }) => cost(at))
  const least = Math.min(...costs)
  return least < Infinity ? spots[costs.indexOf(least)] : null
}

export function render({ model }) {
  const map = new Scatter()
  const { box, canvas, pictures } = map
  box.insertAdjacentHTML(
    "beforeend",
    `<div class="ring" hidden></div>
    <div class="tip" role="status" hidden><canvas width="96" height="96"></canvas><span></span></div>
    <div class="zoom"><button class="plain" aria-label="Zoom in">+</button
    ><button class="plain" aria-label="Zoom out">−</button></div>`,
  )
  const [ring, tip, buttons] = [...box.children].slice(2)
  let [chosen, last, dragged, settled] = [null, null, false, ""]

  const pointer = (event) => {
    const { left, top } = box.getBoundingClientRect()
    return [event.clientX - left, event.clientY - top]
  }
  const under = ([x, y]) => {
    const within = (reach, length) => ([u, v]) => (length(u - x, v - y) < reach ? length(u - x, v - y) : Infinity)
    const onPicture = within(map.shown[0]?.side / 2, (a, b) => Math.max(Math.abs(a), Math.abs(b)))
    return cheapest(map.shown, onPicture) ?? cheapest(map.spots, within(REACH, Math.hypot))
  }

  const point = (spot) => {
    if (spot === chosen) return
    chosen = spot
    ring.hidden = tip.hidden = !spot
    box.classList.toggle("pointing", !!spot)
    if (!spot) return
    const [[x, y], { name, cut }, [picture, words]] = [spot.at, pictures.of(spot), tip.children]
    words.textContent = name ?? "…"
    picture.hidden = !cut
    if (cut) picture.getContext("2d").drawImage(...cut, 0, 0, 96, 96)
    ring.style.translate = `${x}px ${y}px`
    const shift = (far) => (far ? "calc(-100% - 12px)" : "12px") // to the side that has room
    tip.style.cssText = `left: ${x}px; top: ${y}px; translate: ${shift(x > map.width / 2)} ${shift(y > map.height / 2)}`
  }
  const pick = () => chosen && model.send_msg(chosen.item)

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
  const isInView = ([x, y], margin = 0) => x > margin && y > margin && x < map.width - margin && y < map.height - margin
  // The buttons zoom on the query, which is what one wants to see closely, unless one has left it.
  const focus = () => (map.query && isInView(map.query) ? map.query : [map.width / 2, map.height / 2])
  buttons.children[0].addEventListener("click", () => zoomBy(2, focus()))
  buttons.children[1].addEventListener("click", () => zoomBy(1 / 2, focus()))

  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return // a plain wheel scrolls the page
    event.preventDefault()
    zoomBy(Math.exp(-Math.max(Math.min(event.deltaY, 30), -30) / 100), pointer(event))
  })
  canvas.addEventListener("pointerdown", (event) => {
    ;[last, dragged] = [pointer(event), false]
    point(under(last))
  })
  canvas.addEventListener("pointermove", (event) => {
    const now = pointer(event)
    if (!event.buttons) return point(under(now))
    if (!last || map.zoom.factor === 1) return
    dragged ||= Math.hypot(now[0] - last[0], now[1] - last[1]) > 5
    if (!dragged) return
    view(map.zoom.factor, map.zoom.x + now[0] - last[0], map.zoom.y + now[1] - last[1])
    last = now
  })
  // A click's own position is rounded, so it takes the item that is previewed.
  canvas.addEventListener("click", (event) => dragged || event.detail > 1 || pick())
  canvas.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && point(null))
  canvas.addEventListener("pointercancel", () => point(null))
  canvas.addEventListener("blur", () => point(null))
  canvas.addEventListener("keydown", (event) => {
    if (event.key === "Enter") pick()
    if (!(event.key in ARROWS)) return
    event.preventDefault()
    const [[x, y], [across, down]] = [chosen?.at ?? focus(), ARROWS[event.key]]
    const next = cheapest(map.shown.length ? map.shown : map.spots, ([u, v]) => {
      const [ahead, aside] = [(u - x) * across + (v - y) * down, (u - x) * down + (v - y) * across]
      return ahead > 6 && isInView([u, v]) ? ahead + 3 * Math.abs(aside) : Infinity
    })
    point(next ?? chosen)
  })

  const draw = () => {
    if (!model.drawing) return
    const spec = JSON.parse(model.drawing)
    const [from, before, queryWas] = [map.places, map.spec?.layout.uirevision, String(map.spec && map.query)]
    const to = map.take(spec)
    pictures.takeResults(spec)
    if (spec.data[0].customdata) {
      canvas.tabIndex = 0
      canvas.role = "application"
      canvas.ariaLabel = "Map. The arrow keys choose an item, and Enter makes it the query."
    }
    if (before !== spec.layout.uirevision) {
      map.zoom = { factor: 1, x: 0, y: 0 }
      box.classList.remove("zoomed")
    }
    const { query, zoom } = map
    if (zoom.factor > 1 && query && String(query) !== queryWas && !isInView(query, PADDING)) {
      map.places = to
      view(zoom.factor, zoom.x + map.width / 2 - query[0], zoom.y + map.height / 2 - query[1])
    }
    const moved = settled !== (settled = String(to))
    if (moved || TOUCH) point(null)
    map.stop()
    const calm = matchMedia("(prefers-reduced-motion: reduce)").matches
    if (!moved || calm || from.length !== to.length) return map.paint(to)
    map.animate(450, (t) => map.paint(between(from, to, t * t * (3 - 2 * t)), t < 1))
  }
  const takeItems = () => model.items && pictures.takeItems(JSON.parse(model.items))
  const toggle = () => {
    pictures.wanted = model.pictures
    map.paint()
  }
  const sizes = new ResizeObserver(() => map.paint())
  sizes.observe(box)
  model.on("drawing", draw)
  model.on("items", takeItems)
  model.on("pictures", toggle)
  model.on("remove", () => sizes.disconnect())
  takeItems()
  toggle()
  draw()
  return dimWhileBusy(model, box)
}
