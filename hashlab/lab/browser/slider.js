export function render({ model }) {
  const box = document.createElement("div")
  box.className = "dial"
  box.innerHTML = `<label for="range"></label><output></output>
    <input id="range" type="range" min="0" aria-describedby="help"><small id="help"></small>`
  const [label, output, input, help] = box.children
  const read = () => {
    output.textContent = model.options[input.value]
    input.setAttribute("aria-valuetext", output.textContent)
  }
  const place = () => {
    input.max = model.options.length - 1
    input.value = model.options.indexOf(model.value)
    read()
  }
  const explain = () => {
    help.textContent = model.unused ? "Nothing on show uses this." : model.help
    if (model.options.length === 1) help.textContent = "The data is too small for more."
    box.classList.toggle("unused", model.unused)
  }
  label.textContent = model.label
  input.addEventListener("input", read)
  const report = () => (model.value = model.options[input.value])
  input.addEventListener("change", report)
  if (model.live) input.addEventListener("input", report)
  model.on("value", place)
  model.on("options", place)
  model.on("options", explain)
  model.on("unused", explain)
  place()
  explain()
  return box
}
