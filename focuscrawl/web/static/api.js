const token = new URLSearchParams(location.search).get("token");

function address(path, parameters = {}) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) => [value ?? []].flat().map((one) => [name, one]));
  return `api/${path}?${new URLSearchParams(pairs)}`;
}

async function call(url, options = {}) {
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(url, { ...options, headers }).catch(() => {
    throw new Error(
      token
        ? "The server does not answer. Nothing is lost: run “focuscrawl serve” again."
        : "The server does not answer.",
    );
  });
  const answer = await response.json().catch(() => null);
  if (!response.ok) throw new Error(answer?.error ?? `The server failed, with status ${response.status}.`);
  return answer;
}

export const get = (path, parameters) => call(address(path, parameters));
export const post = (path, body = {}) =>
  call(address(path), { method: "POST", body: JSON.stringify(body), headers: { "Content-Type": "application/json" } });
export const download = (path, parameters) => address(path, { ...parameters, token });

/** A `get` that resolves only if no later one has been made through it, so a slow answer cannot replace a newer. */
export function latestOnly() {
  let last = 0;
  return (...request) => {
    const own = ++last;
    return new Promise((resolve, reject) =>
      get(...request).then(
        (answer) => own === last && resolve(answer),
        (error) => own === last && reject(error),
      ),
    );
  };
}
