// A Gitea with some months of work in it, and six questions about that.
import { addCollaborators, senderTo } from '../../../test/real/gitea-api.mjs';

const PEOPLE = ['bea', 'cem', 'dov', 'eun', 'fay'];
const LABELS = ['bug', 'feature', 'docs', 'urgent'];
const PARTS = ['export', 'login page', 'invoice mailer', 'stock report', 'cart', 'search index', 'audit log'];
const FAULTS = [
  'stops half way',
  'is slow on Mondays',
  'ignores the time zone',
  'needs a retry',
  'lacks a manual',
  'drops umlauts',
];
const TEXT = 'It began after the last upgrade. It happens with large orders only, and the log says nothing about it. ';

export async function fillForge(gitea) {
  const { user } = gitea;
  const send = senderTo(gitea);
  const shop = `/repos/${user}/shop`;
  await send('POST', '/user/repos', { name: 'shop', description: 'The web shop.', auto_init: true });
  await addCollaborators(send, shop, PEOPLE);
  const [labels, milestones] = [[], []];
  for (const name of LABELS) labels.push((await send('POST', `${shop}/labels`, { name, color: '#888888' })).id);
  for (const title of ['1.0', '2.0']) milestones.push((await send('POST', `${shop}/milestones`, { title })).id);
  for (let at = 0; at < 28; at++) {
    const issue = {
      title: `The ${PARTS[at % 7]} ${FAULTS[at % 6]}`,
      body: `${PARTS[at % 7]}: ${TEXT.repeat(1 + (at % 4))}`,
      labels: [labels[at % 3], ...(at % 8 === 3 ? [labels[3]] : [])],
      milestone: milestones[at % 3],
      assignees: at % 4 === 0 ? [] : [PEOPLE[at % 5]],
      closed: at % 6 === 5,
    };
    const { number } = await send('POST', `${shop}/issues`, issue, PEOPLE[(at * 2) % 5]);
    for (let left = at === 2 ? 14 : at % 3; left > 0; left--) {
      const body = `Seen on host ${left}. ${TEXT.repeat(left % 3)}`;
      await send('POST', `${shop}/issues/${number}/comments`, { body }, PEOPLE[(at + left) % 5]);
    }
  }
  for (let at = 0; at < 6; at++) {
    const [branch, author] = [`mend-${at}`, PEOPLE[at % 5]];
    const file = { content: btoa(TEXT), message: `Mend the ${PARTS[at]}`, new_branch: branch };
    await send('POST', `${shop}/contents/notes-${at}.md`, file, author);
    await send(
      'POST',
      `${shop}/pulls`,
      { title: `${at === 4 ? 'WIP: ' : ''}Mend the ${PARTS[at]}`, body: TEXT, head: branch, base: 'main' },
      author,
    );
  }
  for (let at = 0; at < 14; at++) {
    const name = `${PARTS[at % 7].replace(' ', '-')}-${at < 7 ? 'api' : 'jobs'}`;
    const description = at % 5 === 0 ? '' : `What the ${PARTS[at % 7]} ${at < 7 ? 'answers' : 'does at night'}.`;
    await send(
      'POST',
      '/user/repos',
      { name, description, private: at % 3 === 0, default_branch: at % 4 ? 'main' : 'trunk' },
      PEOPLE[at % 2],
    );
    if (at === 8) await send('PATCH', `/repos/${PEOPLE[0]}/${name}`, { archived: true });
  }
}

const shop = { owner: 'ada', repo: 'shop' };
const ISSUES = {
  query: 'list issues of a repository',
  name: 'issue_list_issues',
  args: { ...shop, type: 'issues', state: 'all' },
};
const OPEN = { ...ISSUES, args: { ...shop, type: 'issues' } };
const REPOSITORIES = { query: 'search repositories', name: 'repo_search', args: {} };
const PULLS = { query: 'list pull requests', name: 'repo_list_pull_requests', args: shop };
const COMMENTS = { query: 'list comments on an issue', name: 'issue_get_comments', args: { ...shop, index: 3 } };

export const FORGE_QUESTIONS = [
  {
    question: 'Which open issues has nobody taken?',
    ...OPEN,
    select: '[?!assignee].{number:number,title:title}',
    answer: ['The export stops half way'],
  },
  {
    question: 'Which issue has the most comments?',
    ...ISSUES,
    select: 'max_by(@,&comments).{number:number,title:title,comments:comments}',
    answer: ['The invoice mailer ignores the time zone'],
  },
  {
    question: 'Who opened the issues of milestone 2.0?',
    ...ISSUES,
    select: "[?milestone.title=='2.0'].[number,user.login]",
    answer: ['bea', 'fay'],
  },
  {
    question: 'Which repositories are private or archived?',
    ...REPOSITORIES,
    select: 'data[?private||archived].{name:full_name,archived:archived}',
    answer: ['bea/login-page-jobs', 'bea/export-api'],
  },
  {
    question: 'Which pull requests are open, and from which branch?',
    ...PULLS,
    select: '[].{number:number,title:title,from:head.ref}',
    answer: ['mend-0', 'mend-5'],
  },
  {
    question: 'Who said what last on issue 3?',
    ...COMMENTS,
    select: '[-1].{by:user.login,body:body}',
    answer: ['Seen on host 1.'],
  },
];

/** The paths that mappings/gitea.yaml shows. */
export const FORGE_LISTS = [
  { label: 'Issues', ...ISSUES, fields: 'number title state user.login labels.name comments' },
  { label: 'Repositories', ...REPOSITORIES, fields: 'owner.login name description default_branch' },
  { label: 'Comments', ...COMMENTS, fields: 'user.login created_at body' },
];
