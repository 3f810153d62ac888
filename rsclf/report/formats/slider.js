// A slider moves through a table's thresholds. Each step's figures are already written out in the
// page, in the order of the places that show them, so they cannot differ from the table's.
for (const slider of document.querySelectorAll(".slider")) {
  const steps = JSON.parse(slider.dataset.steps);
  const input = slider.querySelector("input");
  const places = slider.querySelectorAll("output");
  const show = () => {
    const step = steps[input.value];
    places.forEach((place, at) => (place.value = step[at]));
    input.setAttribute("aria-valuetext", step[0]);
  };
  input.addEventListener("input", show);
  show();
  slider.hidden = false;
}
