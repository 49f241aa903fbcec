import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

const { EVIDENCE, VERIFIER_PAGE, SCREENSHOTS, CHROMIUM } = process.env;
const markup = "<img src=x onerror=alert(1)>";
const browser = await chromium.launch({
  executablePath: CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-quic"],
});
after(() => browser.close());

// visit fails on any request, dialog or error, and on any element that came from a receipt.
async function visit(file, use, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, offline: true, ...options });
  const url = "file://" + (file.startsWith("/") ? file : `${EVIDENCE}/${file}`);
  const faults = [];
  page.on("request", (request) => request.url() !== url && faults.push(request.url()));
  page.on("dialog", (dialog) => faults.push("dialog: " + dialog.message()) && dialog.dismiss());
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  await page.goto(url);
  await use(page);
  assert.deepEqual(faults, []);
  assert.equal(await page.locator("img, a, iframe").count(), 0);
  assert.equal(await page.locator("script").count(), 2);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), "the page is wider than the window");
  await page.close();
}

const shoot = (page, name) => SCREENSHOTS && page.screenshot({ path: `${SCREENSHOTS}/${name}.png`, fullPage: true });
const verdict = (page) => page.locator(".word").innerText();
const shown = (page) => page.locator("main").innerText();
const selected = (page) => page.locator("[aria-selected=true] .name").innerText();

test("a caught run says why, and its markup stays text", () => visit("caught.html", async (page) => {
  await shoot(page, "caught");
  assert.equal(await verdict(page), "FAILED");
  const text = await shown(page);
  for (const part of ["--write main.c", "--write .git/hooks/pre-commit", markup + "/", "<script>alert(2)<", "</script><!--", "updates.example.invalid", "\\xe2\\x80\\xaetxt.exe"]) {
    assert.ok(text.includes(part), part);
  }
  assert.ok(!text.includes("\u202e"));
}));

test("the tree filters and works by keyboard", () => visit("caught.html", async (page) => {
  await page.keyboard.press("/");
  await page.keyboard.type("HOOKS");
  assert.equal(await page.locator(".matches").innerText(), "1 effect");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Tab");
  assert.match(await selected(page), /pre-commit/);
  for (const [key, name, rows] of [["ArrowLeft", /hooks/, 3], ["ArrowLeft", /hooks/, 2], ["Home", /\.git/, 2], ["Enter", /\.git/, 1], ["ArrowRight", /\.git/, 2], ["End", /hooks/, 2]]) {
    await page.keyboard.press(key);
    assert.match(await selected(page), name);
    assert.equal(await page.locator(".canvas .row").count(), rows);
  }
}));

test("light, dark and narrow", async () => {
  const grounds = new Set();
  for (const [colorScheme, width] of [["light", 1280], ["dark", 1280], ["light", 390]]) {
    await visit("good.html", async (page) => {
      assert.equal(await verdict(page), "VERIFIED");
      grounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
      await shoot(page, `good-${colorScheme}-${width}`);
    }, { colorScheme, viewport: { width, height: 900 } });
  }
  assert.equal(grounds.size, 2);
});

test("a turn shows its timeline and compliance matrix", () => visit("turn.html", async (page) => {
  await shoot(page, "turn");
  assert.equal(await verdict(page), "COMPLIANCE NOT DEMONSTRATED");
  assert.match(await page.locator(".timeline").innerText(), /epoch 0.*test passed.*does not count.*edit.*epoch 1.*final source.*test passed/s);
  assert.match(await shown(page), /SATISFIED\s+Rule 4.2-1.*NOT_DEMONSTRATED\s+Rule 4.2-2.*<img src=x onerror=alert\(3\)>.*ungrounded_identifier/s);
}));

test("several receipts are listed with the worst first", () => visit("all.html", async (page) => {
  await shoot(page, "all");
  const verdicts = [await verdict(page)];
  await page.locator(".receipts button").first().focus();
  for (let i = 0; i < 3; i++) {
    await page.keyboard.press("ArrowDown");
    verdicts.push(await verdict(page));
  }
  assert.deepEqual(verdicts, ["FAILED", "FAILED", "COMPLIANCE NOT DEMONSTRATED", "VERIFIED"]);
}, { colorScheme: "dark" }));

test("100,000 effects make few elements, and the one problem is in view", (t) => visit("flood.html", async (page) => {
  const loaded = await page.evaluate(() => performance.getEntriesByType("navigation")[0].loadEventEnd);
  assert.match(await selected(page), /zz\.c/);
  await shoot(page, "flood");
  const filtered = await page.evaluate(() => {
    const start = performance.now();
    const search = document.getElementById("path-filter");
    search.value = "unit";
    search.dispatchEvent(new Event("input"));
    return performance.now() - start;
  });
  t.diagnostic(`loaded in ${Math.round(loaded)} ms, filtered in ${Math.round(filtered)} ms`);
  assert.equal(await page.locator(".matches").innerText(), "100,000 effects");
  await page.locator(".tree").press("End");
  assert.match(await selected(page), /unit9499\.c/);
  assert.ok(await page.locator("*").count() < 1000);
}));

test("the verifier page grades as the command line does", async () => {
  const reports = {};
  for (const name of ["good", "caught", "turn"]) await visit(name + ".html", async (page) => (reports[name] = await shown(page)));
  await visit(VERIFIER_PAGE, async (page) => {
    const graded = () => page.waitForFunction(() => !/^$|Grading/.test(document.getElementById("status").textContent), null, { timeout: 120_000 });
    const give = async (...files) => {
      await page.setInputFiles("#files", files);
      await graded();
    };
    const file = (name, buffer = readFileSync(`${EVIDENCE}/${name}`)) => ({ name, buffer, mimeType: "application/octet-stream" });
    await shoot(page, "verifier-empty");
    await give(file("good.receipt"));
    assert.equal(await verdict(page), "INCOMPLETE");

    await page.evaluate((anchors) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([anchors], "<img src=x> keys"));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }, readFileSync(`${EVIDENCE}/anchors`, "utf8"));
    await graded();
    assert.equal(await verdict(page), "VERIFIED");
    await shoot(page, "verifier");

    const altered = readFileSync(`${EVIDENCE}/good.receipt`);
    altered[200] ^= 1;
    await give(file("good.receipt", altered));
    assert.equal(await verdict(page), "FAILED");

    for (const [name, report] of Object.entries(reports)) {
      await page.getByText("Start again").click();
      await give(file(name + ".receipt"), file("anchors"));
      assert.equal(await shown(page), report);
    }
  });
});
