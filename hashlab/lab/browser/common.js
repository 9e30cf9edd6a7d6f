const TOUCH = matchMedia("(pointer: coarse)").matches

function dimWhileBusy(model, box) {
  const dim = () => box.setAttribute("aria-busy", model.busy)
  model.on("busy", dim)
  dim()
  return box
}
