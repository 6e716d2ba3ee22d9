// Three questions that take several pages to answer, and the data that they are asked of.
import { addCollaborators, senderTo } from './gitea-api.mjs';

const PEOPLE = ['bea', 'cem', 'dov', 'eun'];
const LABELS = ['bug', 'feature', 'docs'];
const MILESTONES = ['1.0', '1.1', '2.0'];
const TEXT =
  'After the upgrade the export stops half way. It happens with large orders only, and the log says nothing.';

/** Gives the administrator 60 repositories. The first, `shop`, gets 150 issues, and every fourth other one gets some. */
export async function fillGitea(gitea) {
  const { user } = gitea;
  const send = senderTo(gitea);
  const shop = `/repos/${user}/shop`;
  await send('POST', '/user/repos', { name: 'shop' });
  await addCollaborators(send, shop, PEOPLE);
  const [labels, milestones] = [[], []];
  for (const name of LABELS) labels.push((await send('POST', `${shop}/labels`, { name, color: '#888888' })).id);
  for (const title of MILESTONES) milestones.push((await send('POST', `${shop}/milestones`, { title })).id);
  for (let at = 0; at < 150; at++) {
    const { number } = await send('POST', `${shop}/issues`, {
      title: `Export ${at} stops`,
      body: TEXT,
      labels: [labels[at % 3]],
      milestone: milestones[Math.floor(at / 7) % 3],
      assignees: at % 5 === 0 ? [] : [PEOPLE[at % 4]],
      closed: at % 11 === 0,
    });
    const commenter = PEOPLE[(at + (at % 7 === 0 ? 1 : 0)) % 4];
    if (at % 13 !== 0)
      await send('POST', `${shop}/issues/${number}/comments`, { body: 'I can see it too.' }, commenter);
  }
  for (let at = 1; at < 60; at++) {
    const name = `service-${at}`;
    await send('POST', '/user/repos', { name, private: at % 3 === 0, description: at % 8 === 0 ? '' : 'A service.' });
    for (let left = at % 4 === 0 ? 1 + (at % 5) : 0; left > 0; left--)
      await send('POST', `/repos/${user}/${name}/issues`, { title: `Alert ${left} of ${name}`, body: TEXT });
  }
}

/** The start of each task's code. `limit` is the size of a page. */
export const pagingCode = (limit) => `const all = async (list, args) => {
  const items = [];
  for (let page = 1; ; page++) {
    const found = await list({ ...args, page, limit: ${limit} });
    items.push(...found);
    if (found.length < ${limit}) return items;
  }
};
`;

/** `queries` has, for each tool that the code calls, the search that finds it. */
export const TASKS = [
  {
    question: 'Open issues that nobody has taken, for each milestone',
    queries: { issue_list_issues: 'list issues of a repository', issue_get_milestones_list: 'list milestones' },
    code: `const repo = { owner: 'ada', repo: 'shop', state: 'open' };
const [issues, milestones] = await Promise.all([all(tools.issue_list_issues, repo), all(tools.issue_get_milestones_list, repo)]);
return milestones.map(({ id, title }) => ({
  title,
  untaken: issues.filter((issue) => issue.milestone?.id === id && !issue.assignee).map((issue) => issue.number),
}));`,
  },
  {
    question: 'Open bugs on which their assignee has not commented',
    queries: {
      issue_list_issues: 'list issues of a repository',
      issue_get_repo_comments: 'list all comments in a repository',
    },
    code: `const repo = { owner: 'ada', repo: 'shop' };
const [bugs, comments] = await Promise.all([
  all(tools.issue_list_issues, { ...repo, state: 'open', labels: 'bug' }),
  all(tools.issue_get_repo_comments, repo),
]);
return bugs
  .filter((bug) => bug.assignee && !comments.some((c) => c.issue_url === bug.html_url && c.user.id === bug.assignee.id))
  .map((bug) => ({ number: bug.number, assignee: bug.assignee.login }));`,
  },
  {
    question: 'The open issues of private repositories',
    queries: { user_current_list_repos: 'list my repositories', issue_list_issues: 'list issues of a repository' },
    code: `const repos = (await all(tools.user_current_list_repos)).filter((repo) => repo.private && repo.open_issues_count > 0);
return Promise.all(repos.map(async (repo) => ({
  repo: repo.name,
  issues: (await all(tools.issue_list_issues, { owner: repo.owner.login, repo: repo.name })).map((issue) => issue.title),
})));`,
  },
];
