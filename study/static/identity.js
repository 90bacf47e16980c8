// Who the participant is. None of it stays in the address, which people copy and pass on. server.py defines TOKEN.
const KEY = `reenact-study ${location.pathname}`;
const JOINING = `${KEY} joining`; // a token that was sent to join, with no reply yet
const ALPHABET = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"; // without those that are misread
const LINK_FIELDS = { prolific_pid: "PROLIFIC_PID", prolific_study: "STUDY_ID", prolific_session: "SESSION_ID" };

const asToken = (text) => TOKEN.exec((text ?? "").toUpperCase().replace(/[\s-]/g, ""))?.[0] ?? null;
const newToken = () => Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => ALPHABET[byte % 32]).join("");
const spelt = (token) => token.match(/.{4}/g).join("-");

/** Prolific's IDs in the address. A placeholder that was never filled in counts as none. */
function prolificLink() {
  const query = new URLSearchParams(location.search);
  const id = (name) => (/^[\w-]{1,64}$/.test(query.get(name) ?? "") ? query.get(name) : null);
  return Object.fromEntries(Object.entries(LINK_FIELDS).map(([field, name]) => [field, id(name)]));
}

// A browser may block its storage. The tab's own history then still survives a reload.
function stored(key) {
  try {
    return asToken(localStorage.getItem(key));
  } catch {
    return null;
  }
}

function store(key, token) {
  try {
    token ? localStorage.setItem(key, token) : localStorage.removeItem(key);
  } catch {}
}

/** This tab's participant; or else the last one in this browser. */
const knownToken = () => history.state?.token ?? stored(KEY);
const fromProlific = () => Boolean(prolificLink().prolific_pid || history.state?.fromProlific);

function remember({ token, from_prolific }) {
  if (token === history.state?.token && !prolificLink().prolific_pid) return;
  const address = new URL(location.pathname + location.search, location.href);
  for (const name of Object.values(LINK_FIELDS)) address.searchParams.delete(name);
  history.replaceState({ token, fromProlific: from_prolific }, "", address);
  store(KEY, token);
  store(JOINING, null);
}

function forget(token) {
  history.replaceState({ ...history.state, token: null }, "");
  if (stored(KEY) === token) store(KEY, null); // another tab may have gone on to another person
}
