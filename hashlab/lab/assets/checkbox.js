export function render({ model }) {
  const label = document.createElement("label")
  label.className = "check"
  label.innerHTML = `<input type="checkbox">`
  label.append(model.label)
  const input = label.firstChild
  const place = () => (input.checked = model.value)
  input.addEventListener("change", () => (model.value = input.checked))
  model.on("value", place)
  place()
  return label
}
