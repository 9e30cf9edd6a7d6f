function dimWhileBusy(model, box) {
  const dim = () => box.setAttribute("aria-busy", model.busy)
  model.on("busy", dim)
  dim()
  return box
}
