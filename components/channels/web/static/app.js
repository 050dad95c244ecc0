// The page holds no state of its own: it draws what the server reads from Rasa's tracker.
const ENDPOINT = "/webhooks/web/conversation";
const MAX_CONVLINES = 20; // as in convline.request

const byId = (id) => document.getElementById(id);
let turns = [];
let busy = false;

// Children go through append(), so a string is always text and never markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

function fact(name, ...content) {
  return element("div", {}, element("dt", {}, name), element("dd", {}, ...content));
}

function understanding(turn) {
  const pieces = (turn.rewrite ?? []).map((text, index) => (index % 2 ? element("mark", {}, text) : text));
  const entities = (turn.entities ?? []).map(({ text, label }) =>
    element("span", { className: "entity" }, text, element("small", {}, label)),
  );
  return element(
    "dl",
    { className: "facts heard" },
    pieces.length && fact("Read as", ...pieces),
    entities.length && fact("Entities", ...entities),
    turn.topic && fact("Topic", turn.topic),
  );
}

function editableChip(text) {
  const input = element("input", { value: text, maxLength: 60, ariaLabel: "Convline", placeholder: "phrase" });
  const fit = () => (input.size = Math.max(input.value.length, 5));
  const remove = element("button", { type: "button", ariaLabel: "Remove convline" }, "×");
  const chip = element("span", { className: "chip" }, input, remove);
  input.oninput = fit;
  remove.onclick = () => {
    const add = chip.parentElement.querySelector(".add");
    chip.remove();
    add.focus();
  };
  fit();
  return chip;
}

function planEditor(convlines) {
  const add = element("button", { type: "button", className: "add" }, "+ Add");
  const redo = element("button", { className: "primary" }, "Redo reply");
  const form = element("form", { className: "plan" }, ...convlines.map(editableChip), add, redo);
  add.onclick = () => {
    if (form.querySelectorAll("input").length < MAX_CONVLINES) add.before(editableChip(""));
    [...form.querySelectorAll("input")].at(-1).focus();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    const phrases = [...form.querySelectorAll("input")].map((input) => input.value);
    send({ text: `plan: ${phrases.join("; ")}` }, [...turns.slice(0, -1), { ...turns.at(-1), pending: true }]);
  };
  return form;
}

function answer(turn, isLast) {
  if (turn.pending) return [element("p", { className: "bubble bot pending", ariaLabel: "Writing" }, "…")];
  const chips = turn.convlines?.map((text) => element("span", { className: "chip fixed" }, text)) ?? [];
  const plan = isLast && turn.convlines ? [planEditor(turn.convlines)] : chips;
  const buttons = (isLast ? turn.buttons : []).map(({ title, key }) =>
    element("button", { onclick: () => send({ button: key }, [...turns, { utterance: title, pending: true }]) }, title),
  );
  return [
    ...turn.replies.map((text) => element("p", { className: "bubble bot", dir: "auto" }, text)),
    buttons.length && element("div", { className: "choices" }, ...buttons),
    element(
      "dl",
      { className: "facts" },
      plan.length && fact("Plan", ...plan),
      turn.notes.length && fact("Notes", turn.notes.join(" · ")),
    ),
  ];
}

function draw(shown, notice = "") {
  const items = shown.map((turn, index) =>
    element(
      "li",
      {},
      turn.utterance && element("p", { className: "bubble user", dir: "auto" }, turn.utterance),
      understanding(turn),
      ...answer(turn, index === shown.length - 1),
    ),
  );
  byId("turns").replaceChildren(...items);
  byId("welcome").hidden = shown.length > 0;
  byId("notice").textContent = notice;
  items.at(-1)?.scrollIntoView({ block: "end" });
}

async function call(options) {
  const response = await fetch(ENDPOINT, options).catch(() => null);
  const body = await response?.json().catch(() => null);
  if (!response?.ok || !body) return { error: body?.error ?? "The bot could not be reached. Please try again." };
  turns = body.turns;
  return body;
}

// Resolves to whether the message arrived. `meanwhile` is drawn while the bot writes.
async function send(message, meanwhile) {
  if (busy) return false;
  busy = true;
  draw(meanwhile);
  const headers = { "Content-Type": "application/json" };
  const { error, notice } = await call({ method: "POST", headers, body: JSON.stringify(message) });
  busy = false;
  draw(turns, error ?? notice ?? "");
  byId("spoken").textContent = error || notice ? "" : (turns.at(-1)?.replies.join(" ") ?? "");
  byId("message").focus();
  return !error;
}

const loaded = call().then(({ error }) => draw(turns, error));

byId("compose").onsubmit = async (event) => {
  event.preventDefault();
  await loaded;
  const input = byId("message");
  const text = input.value.trim();
  if (!text || busy) return;
  input.value = "";
  if (!(await send({ text }, [...turns, { utterance: text, pending: true }]))) input.value ||= text;
};
