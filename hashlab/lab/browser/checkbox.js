export function render({ model }) {
  const label = document.createElement("label")
  const input = Object.assign(document.createElement("input"), { type: "checkbox" })
  label.append(input, model.label)
  const follow = () => (input.checked = model.value)
  input.addEventListener("change", () => (model.value = input.checked))
  model.on("value", follow)
  follow()
  return label
}
