for (const stepper of document.querySelectorAll(".stepper")) {
  const { frames, labels } = JSON.parse(stepper.querySelector("script").textContent);
  const slider = stepper.querySelector("input");
  const [back, play, forward] = stepper.querySelectorAll("button");
  let timer = null;

  const show = (number) => {
    slider.value = (number + frames.length) % frames.length;
    stepper.querySelector(".frame").setAttribute("href", frames[slider.value]);
    stepper.querySelector("output").textContent = labels[slider.value];
  };
  const step = (by) => show(slider.valueAsNumber + by);

  slider.oninput = () => step(0);
  back.onclick = () => step(-1);
  forward.onclick = () => step(1);
  play.onclick = () => {
    timer = timer ? clearInterval(timer) : setInterval(step, 300, 1);
    play.textContent = timer ? "Pause" : "Play";
  };
  step(0);
}
