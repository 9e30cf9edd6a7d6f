export function render({ model }) {
  const box = document.createElement("div")
  box.innerHTML = `<button class="plain"></button><input type="file" accept="image/*,.heic" hidden>`
  const [button, input] = box.children
  button.textContent = "Upload a picture"
  button.title = `Up to ${model.max_bytes / 1e6} MB`
  button.addEventListener("click", () => input.click())
  input.addEventListener("change", () => {
    const [file] = input.files
    input.value = ""
    if (!file) return
    if (file.size > model.max_bytes) return model.send_msg({ size: file.size })
    const reader = new FileReader()
    reader.onload = () => model.send_msg({ size: file.size, content: reader.result.split(",").pop() })
    reader.readAsDataURL(file)
  })
  return box
}
