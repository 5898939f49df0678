// A client for a till that is a web page. Pair it with `--origin` set to the page's own.

export class Terminal {
  constructor(url, token) {
    this.url = url;
    this.headers = { Authorization: `Bearer ${token}` };
  }

  async request(path, options = {}) {
    const headers = { ...this.headers, ...options.headers };
    const response = await fetch(this.url + path, { ...options, headers });
    if (!response.ok) throw new Error((await response.json()).message);
    return response;
  }

  // Resolves to the outcome, once the customer has signed.
  async verify(subject, reference) {
    let outcome = await (await this.request("/v1/verify", {
      method: "POST",
      headers: { "Content-Type": "application/json", "Idempotency-Key": crypto.randomUUID() },
      body: JSON.stringify({ subject, reference }),
    })).json();
    while (!outcome.done) {
      outcome = await (await this.request(`/v1/sessions/${outcome.id}?wait=30`)).json();
    }
    return outcome;
  }

  // Yields [name, data] for each event. EventSource cannot send a token, so this uses fetch.
  async *events() {
    const response = await this.request("/v1/events");
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let read; !(read = await reader.read()).done; ) {
      const events = (rest + read.value).split("\n\n");
      rest = events.pop();
      for (const event of events) {
        const match = /^event: (\w+)\ndata: (.*)$/s.exec(event);
        if (match) yield [match[1], JSON.parse(match[2])];
      }
    }
  }
}
