const MILLISECONDS = 6000

export function render({ model }) {
  const map = new Scatter()
  const box = document.createElement("div")
  box.className = "replay-box"
  box.innerHTML = `<div class="player"><button class="plain">Replay</button>
    <input type="range" min="0" aria-label="t-SNE step"><output></output></div>`
  box.append(map.box)
  const [button, slider, output] = box.firstChild.children
  let frames = []

  // A position between two frames blends them. Each frame fills the map, though the real one grows.
  const show = (position) => {
    const [i, last] = [Math.floor(position), frames.length - 1]
    slider.value = i
    slider.ariaValueText = output.textContent = `Step ${map.spec.frames[i].name}`
    map.paint(between(frames[i], frames[Math.min(i + 1, last)], position - i), position < last)
  }
  const pause = () => {
    map.stop()
    button.textContent = "Replay"
  }
  button.addEventListener("click", () => {
    if (!frames.length || button.textContent === "Pause") return pause()
    button.textContent = "Pause"
    const last = frames.length - 1
    const first = slider.valueAsNumber % last
    map.animate(MILLISECONDS * (1 - first / last), (t) => {
      show(first + t * (last - first))
      if (t === 1) pause()
    })
  })
  slider.addEventListener("input", () => {
    pause()
    if (frames.length) show(slider.valueAsNumber)
  })

  const draw = (spec) => {
    pause()
    map.take(spec)
    frames = spec.frames.map(({ data: [items] }) => frameOf(items)(items))
    slider.max = frames.length - 1
    show(frames.length - 1)
  }
  follow(model, map.box, draw, () => map.paint())
  return dimWhileBusy(model, box)
}
