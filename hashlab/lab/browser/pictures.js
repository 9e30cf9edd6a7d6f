// The names and pictures of a map's items. Both are in the page, so a preview asks for nothing.

// Steps to the places around one that is taken, the nearest first.
const AROUND = [-1, 0, 1]
  .flatMap((x, _, steps) => steps.map((y) => [x, y]))
  .sort((a, b) => Math.hypot(...a) - Math.hypot(...b))

class Pictures {
  wanted = false
  results = new Map()

  constructor(repaint) {
    this.load = (src) => Object.assign(new Image(), { src, onload: () => this.wanted && soon() })
    const soon = () => (cancelAnimationFrame(this.frame), (this.frame = requestAnimationFrame(repaint)))
  }

  // The mapped items share one sheet, in which each has a cell.
  takeItems(items) {
    this.items = { ...items, sheet: items.sheet && this.load(items.sheet) }
  }

  takeResults({ source, results = {} }) {
    this.source = source
    this.results = new Map(
      Object.entries(results).map(([item, { name, uri }]) => [
        +item,
        { name, image: uri && (this.results.get(+item)?.image?.src === uri ? this.results.get(+item).image : this.load(uri)) },
      ]),
    )
  }

  // Return a spot's name and, once it has loaded, what `drawImage` takes to cut out its picture.
  of({ item, cell }) {
    if (cell === undefined) {
      const { name, image } = this.results.get(item) ?? {}
      if (!image?.naturalWidth) return { name }
      const side = Math.min(image.naturalWidth, image.naturalHeight)
      return { name, cut: [image, (image.naturalWidth - side) / 2, (image.naturalHeight - side) / 2, side, side] }
    }
    if (this.items?.source !== this.source) return {}
    const { names, sheet, side } = this.items
    if (!sheet?.naturalWidth) return { name: names[cell] }
    const across = sheet.naturalWidth / side
    return { name: names[cell], cut: [sheet, (cell % across) * side, Math.floor(cell / across) * side, side, side] }
  }

  // Draw as many pictures as fit without overlap, and return their spots. Results may step aside.
  paint(pen, spots, { width, height, zoom, query, plates }) {
    if (!this.wanted) return []
    const side = Math.min(Math.max(Math.min(width, height) / 13, 24) * zoom.factor ** 0.25, 56)
    const [shown, seen] = [[], new Set()]
    const taken = [...plates.map(({ at, width }) => [...at, width, 17]), ...(query ? [[...query, 22, 22]] : [])]
    const isFree = ([x, y]) => taken.every(([u, v, w, h]) => 2 * Math.abs(u - x) > side + w || 2 * Math.abs(v - y) > side + h)
    const isInside = ([x, y], margin) => x > margin && y > margin && x < width - margin && y < height - margin
    pen.globalAlpha = 1
    for (const spot of spots) {
      const { cut } = this.of(spot)
      if (!cut || seen.has(spot.item)) continue
      const near = AROUND.map((step) => step.map((by, axis) => spot.at[axis] + by * (side + 3)))
      const at = (spot.marker ? near.filter((place) => isInside(place, side / 2)) : [spot.at]).find(isFree)
      if (!at) continue
      taken.push([...at, side, side])
      seen.add(spot.item)
      if (!isInside(at, -side)) continue
      const square = [at[0] - side / 2, at[1] - side / 2, side, side]
      pen.drawImage(...cut, ...square)
      Object.assign(pen, { strokeStyle: spot.marker?.color, lineWidth: 3 })
      if (spot.marker) pen.strokeRect(...square)
      shown.push({ ...spot, at, side })
    }
    pen.canvas.dataset.pictures = seen.size
    return shown
  }
}
