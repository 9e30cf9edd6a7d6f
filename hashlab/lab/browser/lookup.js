// What a published page shows at some settings, from the tables of publishing/tables.py.

const ONES = Array.from({ length: 256 }, (_, byte) => byte.toString(2).replaceAll("0", "").length)

const escaped = (text) => text.replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`)
// One pass, so that a name which looks like a gap stays a name.
const fill = (pattern, values) => pattern.replace(/\{\{(\w+)\}\}/g, (_, name) => values[name] ?? "")
const entryAt = (entries, settings) => entries.find(({ stop }) => Object.keys(stop).every((name) => stop[name] === settings[name]))
const traceAt = (trace, places) => ({ ...trace, x: places.map(([x]) => x), y: places.map(([, y]) => y) })

class Lookup {
  constructor(tables, codes) {
    Object.assign(this, tables, { codes })
  }

  bitsOf({ at, n_bits }, item) {
    const start = at + item * Math.ceil(n_bits / 8)
    return Array.from({ length: n_bits }, (_, bit) => (this.codes[start + (bit >> 3)] >> (7 - (bit & 7))) & 1)
  }

  // The database's nearest codes but the query's own. Ties keep their order, as in HammingIndex.
  nearest({ at, n_bits }, query) {
    if (!n_bits) return []
    const [width, { codes }, byDistance] = [Math.ceil(n_bits / 8), this, []]
    for (let item = this.n_queries; item < this.items.length; item++) {
      let distance = 0
      for (let byte = at; byte < at + width; byte++) distance += ONES[codes[byte + item * width] ^ codes[byte + query * width]]
      if (item !== query) (byDistance[distance] ??= []).push(item)
    }
    return byDistance.flat().slice(0, this.n_shown)
  }

  search(settings) {
    return this.runs.map((entries) => entryAt(entries, settings)).map((run) => ({ run, found: this.nearest(run, settings.item) }))
  }

  results(searches, { item: query, large }) {
    const { frame, tiles } = this.forms[+large]
    const { exact, verdicts } = this.items[query]
    const tile = (item, pick, more) => {
      const { blank, image, name, label } = this.items[item]
      return fill(pick(tiles[blank]), { item, image, name: escaped(name), label: escaped(label), ...more })
    }
    const row = (found, kind, more) =>
      found.map((item, rank) => {
        const verdict = this.verdicts[verdicts][item - this.n_queries]
        return tile(item, (patterns) => patterns[kind][verdict], { tabindex: rank ? -1 : 0, ...more(item, rank) })
      }).join("")
    const bars = (bits) => this.bars.filter((_, bit) => bits[bit]).join("")
    const strips = searches.map(({ run, found }) => {
      if (!run.n_bits) return fill(run.strip, {})
      const code = this.bitsOf(run, query)
      const compared = (item) => {
        const differing = this.bitsOf(run, item).map((bit, place) => bit ^ code[place])
        return { distance: differing.filter(Boolean).length, differing: bars(differing), n_bits: run.n_bits }
      }
      return fill(run.strip, { tiles: row(found, "hashed", compared), code: code.join(""), ones: bars(code), aside: run.asides[query] })
    })
    strips.push(fill(this.exact, { tiles: row(exact.found, "exact", (_, rank) => ({ distance: exact.distances[rank] })), note: exact.note }))
    return fill(frame, { query: tile(query, (patterns) => patterns.query), strips: strips.join("") })
  }

  curve(settings) {
    const { axis } = settings
    const { data, layout } = structuredClone(this.curves[axis])
    this.runs.forEach((entries, i) => {
      const scoreAt = (value) => entryAt(entries, { ...settings, [axis]: value }).map
      data[i].x = data[i].x.filter((value) => scoreAt(value) !== undefined)
      data[i].y = data[i].x.map(scoreAt)
    })
    layout.shapes[0].x0 = layout.shapes[0].x1 = settings[axis]
    const told = data.map(({ name, y }) => `${name}: ${y.map((score) => score.toFixed(2)).join(", ")}`)
    layout.meta = `${layout.meta.split("]")[0]}]. ${told.join("; ")}`
    return { data, layout }
  }

  map(number, searches, settings) {
    const { spec, places, bases } = entryAt(this.maps[number], settings)
    const [items, base, ...marks] = spec.data
    const at = (trace, found) => ({ ...traceAt(trace, found.map((item) => places[item])), customdata: found })
    const marked = searches.map(({ found }) => found.slice(0, this.n_marked))
    const data = [items, ...marked.map((found, i) => at(marks[i], found)), at(marks.at(-1), [settings.item])]
    if (settings.show_base) data.push(traceAt(base, bases[settings.n_base]))
    const preview = ({ name, label, image }) => ({ name: label ? `${name} (${label})` : name, uri: image })
    const results = Object.fromEntries(marked.flat().map((item) => [item, preview(this.items[item])]))
    return { data, layout: spec.layout, source: this.source, results }
  }
}
