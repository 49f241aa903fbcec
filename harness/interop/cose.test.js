// A second reader of receipts, written from docs/format.md with libraries that share nothing with bailiff's.
import { Sign1 } from "@auth0/cose";
import { Decoder, Encoder } from "cbor-x";
import assert from "node:assert/strict";
import { createHash, createPublicKey } from "node:crypto";
import { readFileSync } from "node:fs";
import test from "node:test";

const options = { mapsAsObjects: false, useRecords: false, tagUint8Array: false };
const decode = (bytes) => new Decoder(options).decode(bytes);
const encode = (value) => new Encoder(options).encode(value);
const hex = (bytes) => Buffer.from(bytes).toString("hex");

function readAnchors(file) {
  const lines = readFileSync(file, "utf8").matchAll(/^(\w+) ssh-ed25519 (\S+)/gm);
  return new Map([...lines].map(([, role, key]) => [hex(Buffer.from(key, "base64").subarray(-32)), role]));
}

async function open(sealed, kind, role, anchors) {
  const message = Sign1.decode(sealed);
  const key = Buffer.from(message.protectedHeaders.get(4));
  assert.equal(message.protectedHeaders.get(3), `application/vnd.bailiff.${kind}.v1+cbor`);
  assert.equal(anchors.get(hex(key)), role);
  await message.verify(createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x: key.toString("base64url") } }));
  const payload = decode(Buffer.from(message.payload));
  assert.equal(hex(encode(payload)), hex(message.payload));
  return payload;
}

// check follows "Checking a receipt", and returns each changed path with its content's digest.
async function check(sealed, anchors) {
  const receipt = await open(sealed, "receipt", "ENFORCER", anchors);
  const action = receipt.get(1);
  const statements = {};
  for (const role of action.get(15).map(String)) {
    const testimony = receipt.get(5).find((t) => String(t.get(1)) === role);
    const statement = (statements[role] = await open(testimony.get(3), "statement", role, anchors));
    assert.equal(String(statement.get(1)), role);
    assert.equal(hex(statement.get(2)), hex(action.get(1)));
    assert.equal(hex(statement.get(3)), createHash("sha256").update(encode(action)).digest("hex"));
    assert.deepEqual(statement.get(4), action.get(role === "TREE_DIFF" ? 9 : 10));
  }
  let path = Buffer.alloc(0);
  return Object.fromEntries(statements.TREE_DIFF.get(8).get(3).map(([shared, rest, , , , , , after]) => {
    path = Buffer.concat([path.subarray(0, shared), rest]);
    return [path, hex(after[3])];
  }));
}

const sha256 = (content) => createHash("sha256").update(content).digest("hex");
const example = readFileSync("../../docs/example/build.receipt");
const exampleAnchors = readAnchors("../../docs/example/anchors");

test("the example receipt verifies", async () => {
  assert.deepEqual(await check(example, exampleAnchors), { "out/app": sha256("hello\n"), "out/main.o": sha256("object\n") });
});

test("an altered receipt does not", async () => {
  const altered = Buffer.from(example);
  altered[altered.indexOf("all")]++;
  await assert.rejects(check(altered, exampleAnchors), /signature/);
});

test("a real run's receipt verifies", async () => {
  const changes = await check(readFileSync(`${process.env.EVIDENCE}/good.receipt`), readAnchors(`${process.env.EVIDENCE}/anchors`));
  assert.equal(changes.app, sha256(readFileSync(`${process.env.EVIDENCE}/app`)));
});
