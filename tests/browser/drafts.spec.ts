// Text is never lost.

import { example, expect, manyFunctions, Tab, test } from "./fixtures.ts";

const MINE = "define i32 @mine() {\n  ret i32 42\n}\n";

test("text survives a reload, up to the last key, though the address lags behind", async ({ tab }) => {
  await tab.page.addInitScript((older) => history.replaceState(null, "", older), await tab.link());
  await tab.paste(MINE);
  await tab.page.keyboard.type("; last");
  await tab.page.reload();
  await tab.settled();
  expect(await tab.text()).toBe(`${MINE}; last`);
});

test("text that fits no link survives a reload", async ({ tab }) => {
  await tab.paste(manyFunctions(15_000));
  await tab.flip("divide");
  await tab.press("Open");
  await expect(tab.page.locator(".draft")).toContainText("@f0");
  await tab.page.reload();
  await tab.expectCounter("divide.kept", 15_150);
});

test("a link opens though the page changes its address just then", async ({ tab }) => {
  const link = await tab.link();
  await tab.paste(MINE);
  const race = ([link, mine]: string[]) => {
    location.assign(link ?? "");
    history.replaceState(null, "", mine);
  };
  await tab.page.evaluate(race, [link, await tab.link()]);
  await expect.poll(() => tab.text()).toBe(example("blur"));
  await expect(tab.page).toHaveURL(link);
});

test("text survives an example and a link, as a draft", async ({ tab }) => {
  const link = await tab.link();
  await tab.paste(MINE);
  await tab.example("Nested loops");
  await tab.choose("Open", "@mine");
  await expect.poll(() => tab.text()).toBe(MINE);
  await tab.page.goto(link);
  await expect.poll(() => tab.text()).toBe(example("blur"));
  await tab.choose("Open", "@mine");
  await expect.poll(() => tab.text()).toBe(MINE);
});

test("a second tab overwrites nothing of the first", async ({ tab, context, site }) => {
  await tab.paste(MINE);
  await tab.press("Open");
  await expect(tab.page.locator(".draft")).toHaveCount(1);
  const second = await new Tab(await context.newPage()).visit(site);
  expect(await second.text()).toBe(MINE);
  await second.editor.press("ControlOrMeta+End");
  await second.page.keyboard.type("; second");
  await second.press("Open");
  await expect(second.page.locator(".draft")).toHaveCount(2);
  await tab.page.reload();
  await tab.settled();
  expect(await tab.text()).toBe(MINE);
});

test("without storage the page says so, and still works", async ({ page, site }) => {
  await page.addInitScript(() => {
    const get = () => {
      throw new DOMException("refused", "SecurityError");
    };
    for (const name of ["indexedDB", "localStorage", "sessionStorage"]) Object.defineProperty(window, name, { get });
  });
  const tab = await new Tab(page).visit(site);
  await expect(tab.notice).toContainText("refuses storage");
  await tab.paste(MINE);
  await expect(tab.code).toContainText("mine");
  await tab.example("Nested loops");
  await tab.choose("Open", "@mine");
  await expect.poll(() => tab.text()).toBe(MINE);
});
