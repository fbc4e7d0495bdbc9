// Conveniences only: every page also works without this file.
"use strict";

const POLL_MILLISECONDS = 1000;

async function pageOf(response) {
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

function offerPrinting(button) {
  button.hidden = false;
  button.addEventListener("click", () => print());
}

// Only the bar moves, so that focus stays where it is until the job's state changes.
async function followProgress(bar) {
  const response = await fetch(location.href).catch(() => null);
  if (response?.ok) {
    const latest = (await pageOf(response)).getElementById(bar.id);
    if (latest?.dataset.state !== bar.dataset.state) return location.reload();
    bar.value = latest.value;
  }
  setTimeout(followProgress, POLL_MILLISECONDS, bar);
}

// The server keeps no file, so the chosen one stays in its input and goes with each correction.
function keepChosenFile(form) {
  const status = document.getElementById("upload-status");
  const reading = document.getElementById("reading");
  let latestTry = 0;

  async function send(body) {
    const thisTry = ++latestTry;
    status.textContent = "Reading the file…";
    reading.inert = true;
    const response = await fetch(form.action, { method: "POST", body }).catch(() => null);
    if (response?.redirected) return location.assign(response.url);
    const answered = response && (await pageOf(response)).getElementById(reading.id);
    if (thisTry !== latestTry) return;
    reading.inert = false;
    status.textContent = answered ? "" : "The file could not be sent. Check its size and the connection, then choose it again.";
    if (answered) {
      reading.replaceChildren(...answered.childNodes);
      reading.focus({ preventScroll: true });
      form.scrollIntoView();
    }
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    send(new FormData(form, event.submitter));
  });
  form.elements.file.addEventListener("change", () => {
    // Corrections that were made for one file must not be applied to the next.
    const body = new FormData();
    body.append("csrf", form.elements.csrf.value);
    for (const file of form.elements.file.files) body.append("file", file);
    if (body.has("file")) send(body);
  });
}

document.querySelectorAll("[data-print]").forEach(offerPrinting);
document.querySelectorAll("#progress").forEach((bar) => setTimeout(followProgress, POLL_MILLISECONDS, bar));
document.querySelectorAll("#upload").forEach(keepChosenFile);
