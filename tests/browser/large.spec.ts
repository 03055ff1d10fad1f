import { expect, manyFunctions, nativeCounters, test } from "./fixtures.ts";

test("functions can be searched and sorted, and only those in view are drawn", async ({ tab }) => {
  await tab.paste(manyFunctions(3000));
  await tab.show("Functions");
  const rows = tab.panel.locator(".row");
  expect(await rows.count()).toBeLessThan(100);
  await tab.panel.getByRole("group", { name: "Functions" }).evaluate((list) => list.scrollTo(0, list.scrollHeight));
  await expect(rows.last()).toContainText("f2999");
  await tab.panel.getByRole("combobox").selectOption("divide.optimized");
  await expect(rows.first()).toContainText("2f99");
  await tab.panel.getByRole("searchbox").fill("F1234");
  await expect(rows).toHaveCount(1);
  await rows.click();
  await expect(tab.line("@f1234(")).toBeInViewport();
  await expect(tab.code).toContainText("f1234");
});

test("a long file opens on its first function, with colours and marks", async ({ tab }) => {
  const data = Array.from({ length: 500 }, (_, n) => `@g${n} = global i32 ${n}\n`).join("");
  await tab.openFile("long.ll", data + manyFunctions(3000));
  await expect(tab.line("@f0(")).toBeInViewport();
  await expect(tab.line("@f0(").locator(".token-opcode")).toHaveText("define");
  await expect(tab.page.locator(".mark-division").first()).toBeInViewport();
  await tab.expectCounter("divide.optimized", 3030);
});

test("a burst of edits and switches ends in the result of a fresh compilation", async ({ tab }) => {
  const text = manyFunctions(3000);
  await tab.paste(text);
  await tab.editor.press("ControlOrMeta+Home");
  await tab.line("%b = udiv").first().click();
  await tab.page.keyboard.type("1\n%d = urem i32 %b, 8");
  await tab.page.locator("input[name=fold]").click();
  const edited = text.replace("%a, 7", "%a, 71\n%d = urem i32 %b, 8");
  expect(await tab.counters()).toEqual(nativeCounters(edited, "--disable", "fold"));
});

test("a long job can be cancelled, and typing does not wait for it", async ({ tab }) => {
  await tab.paste("define void @spin() {\n  br label %again\nagain:\n  br label %again\n}\n");
  await tab.show("Run");
  await tab.press("Run");
  await expect(tab.page.getByRole("progressbar")).toBeVisible();
  await tab.editor.press("ControlOrMeta+End");
  await tab.page.keyboard.type("; typed");
  await expect(tab.line("; typed")).toBeVisible();
  await tab.press("Cancel");
  await tab.press("Compile again");
  await tab.settled();
  await expect(tab.code).toContainText("jmp");
});
