// Talking to the server, and showing what it is busy with.

const byId = (id) => document.getElementById(id);
const POLL_MILLISECONDS = 300;

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    // The request was about a tree that another tab has since changed.
    this.isStale = status === 409;
  }
}

// Paths are relative, so each request carries the token in the page's address.
export async function send(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  let response;
  try {
    response = await fetch(path, options);
  } catch {
    throw new Refusal("The explorer has stopped. Start it again to go on.");
  }
  if (!response.ok) throw new Refusal(await response.text(), response.status);
  return response;
}

export const fetchJson = async (path, body) => (await send(path, body)).json();

let waitingFor = 0;
let timer;

// Shows the server's step, with a way to cancel it, if the work takes longer than a moment.
export async function withProgress(work) {
  if (waitingFor++ === 0) timer = setInterval(showActivity, POLL_MILLISECONDS);
  try {
    return await work;
  } finally {
    if (--waitingFor === 0) {
      clearInterval(timer);
      byId("progress").hidden = true;
    }
  }
}

// Waits for a job that was started before this page was loaded.
export async function untilIdle() {
  while (await fetchJson("activity")) await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
}

async function showActivity() {
  const activity = await fetchJson("activity").catch(() => null);
  if (!activity || waitingFor === 0) return;
  byId("progress").hidden = false;
  if (byId("progress-step").textContent !== activity.step) byId("progress-step").textContent = activity.step;
  byId("progress-time").textContent = `${Math.floor(activity.seconds)} s`;
}
