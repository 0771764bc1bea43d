const $ = (id) => document.getElementById(id);
const token = new URLSearchParams(location.search).get("token");
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const words = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
const POLL_MS = 250;

let current = null;
let uploads = Promise.resolve();

// ---- The API

async function call(path, method = "GET") {
  const headers = { Authorization: `Bearer ${token}` };
  const response = await fetch(`api/${path}`, { method, headers }).catch(() => {
    throw new Error("The server cannot be reached. Is faketrace serve still running?");
  });
  if (!response.ok) throw new Error(words(`${(await response.json()).detail}.`));
  return response;
}

// fetch cannot tell how far an upload has got.
function post(path, form, onProgress) {
  return new Promise((resolve, reject) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.open("POST", `api/${path}`);
    request.setRequestHeader("Authorization", `Bearer ${token}`);
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onload = () => resolve(request);
    request.onerror = () => reject(new Error("The file could not be read, or the server has stopped."));
    request.send(form);
  });
}

async function upload(item, path, files) {
  const form = new FormData();
  for (const [name, file] of Object.entries(files)) form.append(name, file);
  if (Object.values(files).reduce((sum, file) => sum + file.size, 0) > $("drop").dataset.maxBytes) {
    throw new Error("The file is over this server's size limit. Use faketrace scan for it.");
  }
  for (;;) {
    const { status, response } = await post(path, form, (share) => mark(item, "Sending", share));
    if (status < 300) return response;
    if (status !== 429) throw new Error(words(`${response?.detail ?? `error ${status}`}.`));
    mark(item, "Waiting");
    await pause(2000);
  }
}

// ---- The list of files

function mark(item, text, share, kind = "not_assessed") {
  const [bar, badge] = [item.row.querySelector("progress"), item.row.querySelector(".badge")];
  Object.assign(badge, { textContent: text, className: `badge ${kind}` });
  bar.hidden = Boolean(item.job?.result || item.problem);
  if (share === undefined) bar.removeAttribute("value");
  else bar.value = share;
}

async function submit(label, path, files, takesOver) {
  const item = { file: files.file, row: $("row").content.firstElementChild.cloneNode(true) };
  item.row.querySelector(".label").textContent = label;
  item.row.querySelector("button").onclick = () => show(item).then(() => $("shown").focus());
  $("jobs").append(item.row);
  mark(item, "Waiting");
  if (takesOver) show(item);
  try {
    const sent = uploads.then(() => upload(item, path, files));
    uploads = sent.catch(() => {});
    item.job = await sent;
    while (!item.job.result) {
      const { state, error, frames_done: done, frames_expected: expected } = item.job;
      if (error) throw new Error(words(`${error}.`));
      mark(item, state === "queued" ? "Waiting" : "Examining", expected > 1 ? done / expected : undefined);
      await pause(POLL_MS);
      item.job = await (await call(`jobs/${item.job.id}`)).json();
    }
    const { status, verdict, outcome, provenance } = item.job.result;
    const finding = verdict ?? outcome;
    const declared = provenance?.declares_ai ? ", declares AI" : "";
    mark(item, status === "error" ? "Failed" : words(finding) + declared, 1, finding);
  } catch (error) {
    item.problem = error.message;
    mark(item, "Failed");
  }
  $("announcer").textContent = item.row.innerText;
  if (item === current) show(item);
}

function scanFiles(files) {
  const path = `scans?thorough=${$("thorough").checked}`;
  [...files].forEach((file, index) => submit(file.name, path, { file }, index === 0));
}

function trace(reference) {
  const { file } = current;
  const label = `Trace of ${file.name}${reference ? ` against ${reference.name}` : ""}`;
  submit(label, `traces?face=${$("face").value}`, reference ? { file, reference } : { file }, true);
}

// ---- The result on show

function complain(message) {
  Object.assign($("problem"), { textContent: message ?? "", hidden: !message });
}

const guarded = (action) => (...values) => action(...values).catch((error) => complain(error.message));

const show = guarded(async (item) => {
  current = item;
  for (const row of $("jobs").children) row.firstChild.ariaCurrent = row === item.row ? "true" : null;
  const result = item.job?.result;
  const faces = result?.kind === "video" ? 0 : (result?.faces?.length ?? result?.faces_found ?? 0);
  $("face").replaceChildren(...Array.from({ length: faces }, (_, i) => new Option(`Face ${i + 1}`, i + 1)));
  $("face").value = result?.options.face ?? 1;
  $("face").hidden = faces < 2;
  $("tracing").hidden = !faces;
  for (const id of ["report", "json", "pictures"]) $(id).closest("button, label").hidden = !result;
  $("remove").hidden = !item.job && !item.problem;
  $("shown").hidden = false;
  $("view").replaceChildren();
  complain(item.problem);
  if (!result) return;
  const view = await (await call(`jobs/${item.job.id}/view`)).text();
  if (item !== current) return;
  $("view").innerHTML = view; // the server has escaped every name in it
  const player = $("view").querySelector(".player");
  if (player) play(player, item.job);
});

function svg(name, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

function faceMarks(result, time) {
  const size = Math.max(result.width, result.height) / 30;
  return result.faces.flatMap((face, index) => {
    const seen = face.frames.find((frame) => frame.time_s === time);
    if (!seen) return [];
    const [x, y, right, bottom] = seen.box;
    const box = { x, y, width: right - x, height: bottom - y };
    const label = { x, y: Math.max(y - size * 0.3, size), "font-size": size, "stroke-width": size / 5 };
    const edges = ["halo", "edge"].map((kind) => svg("rect", { class: kind, ...box }));
    return svg("g", { class: "mark not_assessed" }, ...edges, svg("text", label, index + 1));
  });
}

function play(player, job) {
  const times = player.dataset.times.split(" ").map(Number);
  const [slider, image] = [player.querySelector("input"), player.querySelector("image")];
  const tracks = Object.assign(document.createElement("div"), { className: "tracks" });
  player.before(tracks);
  tracks.append(player, ...$("view").querySelectorAll(".card"));

  const seek = guarded(async (index) => {
    const time = times[index];
    const clock = `${Math.floor(time / 60)}:${(time % 60).toFixed(1).padStart(4, "0")}`;
    slider.value = index;
    slider.ariaValueText = player.querySelector("output").value = clock;
    for (const cursor of tracks.querySelectorAll(".cursor")) {
      cursor.setAttribute("d", `M${(100 * time) / player.dataset.duration} 0V100`);
    }
    const frame = await (await call(`jobs/${job.id}/frames/${index}`)).blob();
    if (slider.valueAsNumber !== index) return;
    URL.revokeObjectURL(image.href.baseVal);
    image.href.baseVal = URL.createObjectURL(frame);
    image.nextElementSibling.replaceChildren(...faceMarks(job.result, time));
  });
  const seekTime = (wanted) => {
    const distances = times.map((time) => Math.abs(time - wanted));
    seek(distances.indexOf(Math.min(...distances)));
  };
  slider.oninput = () => seek(slider.valueAsNumber);
  for (const timeline of tracks.querySelectorAll(".timeline svg")) {
    timeline.onclick = (event) => {
      const { left, width } = timeline.getBoundingClientRect();
      seekTime(((event.clientX - left) / width) * player.dataset.duration);
      player.scrollIntoView({ block: "nearest" });
    };
  }
  seekTime(player.dataset.start);
}

function save(blob, extension) {
  const kind = current.job.kind === "trace" ? "trace" : "scan";
  const download = `${current.file.name}.${kind}.${extension}`;
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10000);
}

// ---- Controls

function onPick(input, action) {
  input.onchange = () => {
    if (input.files.length) action([...input.files]);
    input.value = "";
  };
}

onPick($("files"), scanFiles);
onPick($("reference"), ([file]) => trace(file));
$("choose").onclick = () => $("files").click();
$("with-reference").onclick = () => $("reference").click();
$("trace").onclick = () => trace();
$("json").onclick = () => save(new Blob([JSON.stringify(current.job.result, null, 2)]), "json");
$("report").onclick = guarded(async () => {
  const report = await call(`jobs/${current.job.id}/report?pictures=${$("pictures").checked}`);
  save(await report.blob(), "html");
});
$("remove").onclick = () => {
  if (current.job) call(`jobs/${current.job.id}`, "DELETE").catch(() => {}); // it may have expired
  current.row.remove();
  current = null;
  $("shown").hidden = true;
  $("choose").focus();
};
document.onpaste = (event) => scanFiles(event.clipboardData.files);
document.ondragleave = () => $("drop").classList.remove("over");
document.ondragover = (event) => {
  event.preventDefault();
  $("drop").classList.add("over");
};
document.ondrop = (event) => {
  event.preventDefault();
  $("drop").classList.remove("over");
  scanFiles(event.dataTransfer.files);
};
