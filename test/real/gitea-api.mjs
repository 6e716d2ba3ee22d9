// Fills a Gitea through its own API, so that the data does not depend on rpc2mcp.

/** Requests are made as the administrator, or as the user in `sudo`. */
export function senderTo({ url, user, token }) {
  return async (method, path, body, sudo = user) => {
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json', sudo };
    const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${await response.text()}`);
    return response.status === 204 ? undefined : response.json();
  };
}

/** Creates these users, who may write to the repository at `path`. */
export async function addCollaborators(send, path, usernames) {
  for (const username of usernames) {
    const account = { username, email: `${username}@example.com`, password: crypto.randomUUID() };
    await send('POST', '/admin/users', { ...account, must_change_password: false });
    await send('PUT', `${path}/collaborators/${username}`, { permission: 'write' });
  }
}
