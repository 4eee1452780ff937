import { oneLine, truncate } from "../base/text.ts";
import type { Pass } from "./bot.ts";
import * as say from "./say/replies.ts";
import { fixRefusal } from "./state/fix-requests.ts";
import type { Message } from "./state/inbox.ts";
import { isPerson } from "./state/situation.ts";

const MAX_RULE_LENGTH = 1000;

export interface Order extends Message {
  command: Command;
  /** The words after the command. */
  argument: string;
}

interface Command {
  syntax: string;
  /** Matched against what follows the mention. Its group is the argument. */
  pattern: RegExp;
  help: string;
  who: keyof typeof REFUSAL_FOR;
  needsOpenPull?: boolean;
  /** Who gave it matters so much that an edit, which anyone with write access can make, voids it. */
  unedited?: boolean;
  /** Gives the reply, or nothing when the work that it asks for is the answer. */
  handle(pass: Pass, order: Order): string | undefined;
}

const REFUSAL_FOR = {
  members: () => undefined,
  people: ({ now, bot }: Pass, login: string) =>
    (!isPerson(now, login) && say.REFUSALS.notAPerson) || (bot.oneShot && say.REFUSALS.noMemory) || undefined,
  FIX_USERS: ({ now }: Pass, login: string) => {
    const refusal = fixRefusal(now, login);
    return refusal && say.REFUSALS[refusal];
  },
};

const FILLER =
  "(?:,? +(?:this|it|these|all|the|my|pr|pull request|changes|reviews|reviewing|(?:for )?now|please|thanks))*";
const EMOJI = String.raw`\p{Extended_Pictographic}|\p{Emoji_Modifier}|\uFE0F|:[\w+-]+:`;
const LINE_END = `(?:[ .!]|${EMOJI})*(?:$|\\n)`;
const CLAUSE_END = String.raw`(?:${LINE_END}| *[,.:;!]+\s| +- | *[–—])`;

const opening = (source: string) => new RegExp(`^(?:please,? +)?${source}`, "isu");

/** The word has to end its clause: "review comments are odd" and "fix.ts is gone" are no commands. */
const clause = (word: string) => opening(`${word}${FILLER}${CLAUSE_END}(.*)`);

/** Nothing else may be on its line: "memory, not disk, is the limit" is no command. */
const alone = (words: string) => opening(`${words}(?:,? +please)?${LINE_END}`);

function askForReview(again: boolean) {
  return ({ asked }: Pass, { post, argument }: Order): undefined => {
    asked.reviews.push({ id: post.id, author: post.author, again, steer: argument });
  };
}

export const COMMANDS: Command[] = [
  {
    syntax: "review again [focus]",
    pattern: opening(String.raw`(?:re-?)?review${FILLER} +again\b[\s,.:;!?–—-]*(.*)`),
    help: "Reviews the whole pull request from scratch, nits included. Words after it steer the review",
    who: "members",
    needsOpenPull: true,
    handle: askForReview(true),
  },
  {
    syntax: "review",
    pattern: clause("(?:re-?)?review"),
    help: "Reviews now, also a draft, a `no-review` pull request or an outsider's",
    who: "members",
    needsOpenPull: true,
    handle: askForReview(false),
  },
  {
    syntax: "pause",
    pattern: clause("pause"),
    help: "Stops automatic reviews of this pull request",
    who: "members",
    handle: ({ now }) => say.paused(now.bot),
  },
  {
    syntax: "resume",
    pattern: clause("resume"),
    help: "Starts them again",
    who: "members",
    handle: say.resumed,
  },
  {
    syntax: "fix",
    pattern: clause("fix"),
    help: "Fixes or declines the open threads, and pushes. In a thread, that thread alone",
    who: "FIX_USERS",
    needsOpenPull: true,
    unedited: true,
    handle({ asked }, { post, thread, argument }) {
      asked.fixes.push({ id: post.id, author: post.author, post, thread, steer: argument });
    },
  },
  {
    syntax: "remember <rule>",
    pattern: opening(String.raw`remember(?:[\s,:]+|[.!]*$)(?!.*\?$)(.*)`),
    help: "Keeps a rule for later reviews in this repository",
    who: "people",
    unedited: true,
    handle({ bot, now }, { post: { id, author, url }, argument }) {
      if (!argument) return say.REFUSALS.noRule;
      if (argument.length > MAX_RULE_LENGTH) return say.ruleTooLong(MAX_RULE_LENGTH);
      const entry = { path: null, text: oneLine(argument), reason: null, author, url };
      return say.remembered(bot.store.memory.add(now.pull.repo.id, `comment:${id}`, entry), now.bot);
    },
  },
  {
    syntax: "forget <id>",
    pattern: opening(String.raw`forget(?: +#?(\d+))?(?: +please)?${CLAUSE_END}`),
    help: "Removes an entry from the memory",
    who: "people",
    unedited: true,
    handle: ({ bot, now }, { argument }) =>
      bot.store.memory.forget(now.pull.repo.id, Number(argument))
        ? say.forgotten(Number(argument))
        : say.noSuchEntry(now.bot),
  },
  {
    syntax: "memory",
    pattern: alone("memory\\??"),
    help: "Lists what is remembered for this repository",
    who: "members",
    handle: ({ bot, now }) =>
      bot.oneShot ? say.REFUSALS.noMemory : say.memoryList(bot.store.memory.list(now.pull.repo.id)),
  },
  {
    syntax: "help",
    pattern: alone("help\\??"),
    help: "Shows this table",
    who: "members",
    handle: ({ now }) => say.help(now.bot, COMMANDS),
  },
];

/** A message with no order is a question. */
export function ordersIn(message: Message): Order[] {
  return message.orders.flatMap((words) => {
    const command = COMMANDS.find(({ pattern }) => pattern.test(words));
    const argument = truncate(command?.pattern.exec(words)?.[1]?.trim() ?? "", 2 * MAX_RULE_LENGTH);
    return command ? { ...message, command, argument } : [];
  });
}

export const refusalOf = (pass: Pass, { command, post }: Order) => REFUSAL_FOR[command.who](pass, post.author);

/** The latest `pause` or `resume`, however old. */
export const lastSwitch = (messages: Message[]) =>
  messages
    .map(ordersIn)
    .flatMap((orders) => (orders.length === 1 ? orders : []))
    .findLast(({ command }) => command.syntax === "pause" || command.syntax === "resume");
