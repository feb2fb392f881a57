// Uses the page of `heddle explain` as a person would, and leaves a verdict in the document.
{
  const all = (selector) => [...document.querySelectorAll(selector)];
  const isVisible = (element) => element.getClientRects().length > 0;
  const colour = (element) => getComputedStyle(element).backgroundColor;
  const expect = (holds, complaint) => {
    if (!holds) throw new Error(complaint);
  };
  try {
    expect(all("b").length === 0, "a name became markup");
    expect(all("h2").at(-1).textContent === "machine code", "the disassembly is missing");
    expect(all(".line.added").length > 0 && all(".line.doomed").length > 0, "no change is marked");

    const mentions = all('.lines [data-name="next"]');
    const [other, plain] = [all('.lines [data-name="i"]')[0], colour(mentions[0])];
    expect(new Set(mentions.map((mention) => mention.closest("section"))).size > 2, "the value is in too few columns");
    mentions[0].click();
    expect(mentions.every((mention) => colour(mention) !== plain), "a click does not highlight every mention");
    expect(colour(other) === plain, "a click highlights another value");
    mentions.at(-1).click();
    expect(mentions.every((mention) => colour(mention) === plain), "a second click does not clear the highlight");
    mentions[0].click();

    for (const [name, selector] of [["graph", ".graph rect"], ["liveness", '[data-analysis="liveness"]']]) {
      expect(!all(selector).some(isVisible), `${name} shows before it is asked for`);
      all(`input[name="${name}"]`)[0].click();
      expect(all(selector).some(isVisible), `${name} does not show`);
    }
    document.body.dataset.verdict = "ok";
  } catch (error) {
    document.body.dataset.verdict = error.message;
  }
}
