
async function startVerifier() {
  const packed = Uint8Array.from(atob(document.getElementById("program").textContent), (c) => c.charCodeAt(0));
  const program = await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
  const go = new Go();
  // Running it defines bailiffGrade and bailiffLimit.
  go.run((await WebAssembly.instantiate(program, go.importObject)).instance);
}

function dropZone() {
  const started = startVerifier();
  const held = new Map();
  const status = el("p", { role: "status", id: "status" });
  let queue = Promise.resolve();

  async function grade(files) {
    showSheets([]);
    status.className = "dim";
    status.textContent = "Grading…";
    await started;
    for (const file of files) {
      // One byte past the limit is enough for the verifier to refuse a file.
      held.set(file.name, new Uint8Array(await file.slice(0, bailiffLimit + 1).arrayBuffer()));
    }
    const answer = JSON.parse(bailiffGrade([...held].map(([name, bytes]) => ({ name, bytes }))));
    status.className = answer.refused ? "refused" : "";
    status.textContent = answer.status;
    showSheets(answer.sheets ?? []);
  }

  function add(list) {
    const files = [...list];
    queue = queue.then(() => grade(files)).catch((error) => {
      status.className = "refused";
      status.textContent = `Nothing was graded: ${error.message}`;
    });
  }

  const picker = el("input", { type: "file", multiple: "", id: "files", "aria-label": "Receipts and anchors",
    onchange: () => { add(picker.files); picker.value = ""; } });
  document.addEventListener("dragover", (event) => event.preventDefault());
  document.addEventListener("drop", (event) => { event.preventDefault(); add(event.dataTransfer.files); });
  return el("section", { class: "drop" },
    el("h1", {}, "Verify a bailiff receipt"),
    el("p", {}, "Drop receipts here, with the anchors file that holds the keys you trust. They are graded in this page, and nothing is sent anywhere."),
    el("div", { class: "tools" },
      el("label", { class: "button" }, picker, "Choose files"),
      el("button", { type: "button", onclick: () => { queue = queue.then(() => held.clear()); add([]); } }, "Start again")),
    status);
}

document.body.prepend(dropZone());
