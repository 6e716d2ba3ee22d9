import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import {
  bodyIn,
  complexType,
  definitions,
  ENCODING,
  element,
  envelope,
  loadWsdl,
  optional,
  portOf,
  responseOf,
  SOAP_11,
  SOAP_12,
  schemaOf,
  sequence,
  wrapper,
  wsdlOf,
  xmlReply,
} from './support.mjs';

const PLAIN = schemaOf(
  wrapper('run', sequence(optional('a'))) + wrapper('runResponse', sequence(optional('return', 'int'))),
);
const part = (name, type) => `<w:part name="${name}" type="${type}"/>`;
const textOf = (xml, name) => new RegExp(`<\\w+:${name}\\b[^>]*>([^<]*)`).exec(xml)?.[1];

describe('versions and styles', () => {
  test('SOAP 1.1 names its action in a header, and 1.2 in the content type', async () => {
    const older = await (await loadWsdl(wsdlOf(PLAIN))).request({});
    expect(older).toMatchObject({
      method: 'POST',
      url: '/Shop',
      headers: { soapaction: '"urn:do/run"', 'content-type': 'text/xml; charset=utf-8' },
    });
    expect(older.text).toContain(SOAP_11);
    const newer = await (await loadWsdl(wsdlOf(PLAIN, { run: {} }, { soap: 's12' }))).request({});
    expect(newer.headers['content-type']).toBe('application/soap+xml; charset=utf-8; action="urn:do/run"');
    expect([newer.headers.soapaction, newer.text.includes(SOAP_12)]).toEqual([undefined, true]);
  });

  test('an empty action is still sent', async () => {
    expect((await (await loadWsdl(wsdlOf(PLAIN, { run: { action: '' } }))).request({})).headers.soapaction).toBe('""');
  });

  test('bare parts stand in the body themselves', async () => {
    const schema = schemaOf(
      element('Id', 'int') + wrapper('Filter', sequence(element('q'))) + element('Count', 'long'),
    );
    const input = '<w:part name="p1" element="t:Id"/><w:part name="p2" element="t:Filter"/>';
    const { request, answered } = await loadWsdl(
      wsdlOf(schema, { run: { input, output: '<w:part name="r" element="t:Count"/>' } }),
    );
    const args = { Filter_q: 'x', Id: 1 };
    expect(bodyIn((await request(args)).text)).toBe('<ns1:Id>1</ns1:Id><ns1:Filter><ns1:q>x</ns1:q></ns1:Filter>');
    expect((await answered(envelope('<t:Count>3</t:Count>'), args)).json()).toBe(3);
  });

  test('rpc/literal wraps unqualified parts in the name of the operation', async () => {
    const run = { input: part('sku', 'xsd:string') + part('qty', 'xsd:int'), output: part('return', 'xsd:int') };
    const { request, answered, schema } = await loadWsdl(wsdlOf('', { run }, { style: 'rpc' }));
    expect(schema.required).toEqual(['sku', 'qty']);
    const { text } = await request({ qty: 2, sku: 'a' });
    expect([bodyIn(text), text.includes('xmlns:ns1="urn:rpc"')]).toEqual([
      '<ns1:run><sku>a</sku><qty>2</qty></ns1:run>',
      true,
    ]);
    expect((await answered(responseOf('<anyName>5</anyName>'), { qty: 2, sku: 'a' })).json()).toBe(5);
  });

  test('a one-way operation succeeds on an empty reply', async () => {
    const { answered } = await loadWsdl(wsdlOf(PLAIN, { run: { output: null } }));
    expect(await answered(xmlReply('', 202))).toMatchObject({ status: 'ok', text: expect.stringContaining('202') });
  });
});

describe('rpc/encoded', () => {
  const arrayOf = (name, arrayType) =>
    complexType(
      name,
      `<complexContent><restriction base="enc:Array"><attribute ref="enc:arrayType" w:arrayType="${arrayType}"/></restriction></complexContent>`,
    );
  const schema = schemaOf(
    `<import namespace="${ENCODING}" schemaLocation="${ENCODING}"/>` +
      complexType('Line', sequence(element('sku', 'enc:string'), element('qty', 'int'), optional('next', 't:Line'))) +
      arrayOf('Lines', 't:Line[]') +
      arrayOf('Grid', 'xsd:int[,]') +
      arrayOf('Rows', 'xsd:int[][]'),
    { form: '' },
  );
  const open = (input, output, more) =>
    loadWsdl(wsdlOf(schema, { run: { input, output } }, { style: 'rpc', use: 'encoded' }), more);
  const returning = (type, more) => open('', part('return', type), more);
  const reply = (result, ...shared) => envelope(`<t:runResponse>${result}</t:runResponse>${shared.join('')}`);

  test('every value states its type, and an array its size', async () => {
    const { request } = await open(part('lines', 't:Lines'), '');
    expect(bodyIn((await request({ lines: [{ qty: 3, sku: 'a' }] })).text)).toBe(
      `<ns2:run soap:encodingStyle="${ENCODING}"><lines xsi:type="soapenc:Array" soapenc:arrayType="ns1:Line[1]">` +
        '<item xsi:type="ns1:Line"><sku xsi:type="xsd:string">a</sku><qty xsi:type="xsd:int">3</qty></item></lines></ns2:run>',
    );
  });

  test('arrays may have rows', async () => {
    const { request, refusal } = await open(part('grid', 't:Grid') + part('rows', 't:Rows'), '');
    const { text } = await request({
      grid: [
        [1, 2, 3],
        [4, 5, 6],
      ],
      rows: [[1], []],
    });
    expect(text.match(/(?<=arrayType=")[^"]+/g)).toEqual(['xsd:int[2,3]', 'xsd:int[][2]', 'xsd:int[1]', 'xsd:int[0]']);
    expect(await refusal({ grid: [[1], []], rows: [] })).toMatch(/grid.*equal length/s);
    const items = [1, 2, 3, 4].map((n) => `<i>${n}</i>`).join('');
    const { answered } = await returning('t:Grid');
    expect((await answered(reply(`<return enc:arrayType="xsd:int[2,2]">${items}</return>`))).json()).toEqual([
      [1, 2],
      [3, 4],
    ]);
  });

  test('multiRef values are put in their places, and a cycle ends', async () => {
    const { json } = await (await returning('t:Lines')).answered(
      reply(
        '<runReturn enc:arrayType="t:Line[2]"><a href="#1"/><a href="#1"/></runReturn>',
        '<multiRef id="1" enc:root="0" xsi:type="t:Line"><sku>a</sku><qty href="#2"/><next href="#1"/></multiRef>',
        '<multiRef id="2" enc:root="0" xsi:type="xsd:int">3</multiRef>',
      ),
    );
    const line = { sku: 'a', qty: 3, next: expect.stringContaining('reference') };
    expect(json()).toEqual([line, line]);
  });

  test('a shared value may come before the result', async () => {
    const body =
      '<multiRef id="1" enc:root="0"><sku>a</sku><qty>3</qty></multiRef><t:runResponse><r href="#1"/></t:runResponse>';
    expect((await (await returning('t:Line')).answered(envelope(body))).json()).toEqual({ sku: 'a', qty: 3 });
  });

  test("PHP's xsd:struct and xsd:Array are SOAP encoding's", async () => {
    const input = '<w:part name="options" type="xsd:struct"/><w:part name="ids" type="xsd:Array"/>';
    const { request } = await loadWsdl(wsdlOf('', { run: { input, output: '' } }, { style: 'rpc', use: 'encoded' }));
    expect(bodyIn((await request({ options: { fast: true }, ids: [7] })).text)).toMatch(
      /<options><fast xsi:type="xsd:boolean">true<.*<ids xsi:type="soapenc:Array".*<item xsi:type="xsd:int">7</,
    );
  });

  test('an untyped result is typed by what it says of itself', async () => {
    const result =
      '<return xsi:type="enc:Struct"><ids xsi:type="enc:Array" enc:arrayType="xsd:int[1]"><i>1</i></ids></return>';
    expect((await (await returning('xsd:anyType')).answered(reply(result))).json()).toEqual({ ids: [1] });
  });

  test('references that multiply are stopped by the limit on replies', async () => {
    const levels = Array.from({ length: 60 }, (_, n) => `<m id="${n}"><a href="#${n + 1}"/><b href="#${n + 1}"/></m>`);
    const { answered } = await returning('xsd:anyType', { service: { limits: { replyBytes: '1MB' } } });
    expect((await answered(reply('<return href="#0"/>', ...levels))).text).toContain('limits.replyBytes');
  });
});

describe('headers', () => {
  const schema = schemaOf(
    wrapper('Session', sequence(element('id'), optional('locale'))) +
      wrapper('Quota', sequence(element('left', 'int'))) +
      wrapper('run', sequence(optional('ticket'))) +
      wrapper('runResponse', sequence(optional('return', 'int'))) +
      wrapper('signIn', sequence(element('user'))) +
      wrapper('signInResponse', sequence(element('token'), element('ttl', 'int'))),
  );
  const wsdl = wsdlOf(schema, { run: { inputHeaders: ['Session'], outputHeaders: ['Quota'] }, signIn: {} });

  test('a declared header is a SOAP header, and any other an HTTP one', async () => {
    const { request } = await loadWsdl(wsdl, { tool: { fixed: { 'header.X-Tenant': 'a' } } });
    const { text, headers } = await request({ Session_id: '7' });
    expect(text).toContain('<soap:Header><ns1:Session><ns1:id>7</ns1:id></ns1:Session></soap:Header>');
    expect([headers['x-tenant'], headers.session]).toEqual(['a', undefined]);
    expect((await request({})).text).not.toContain('Header');
  });

  test("a reply's SOAP headers are typed, under $reply.headers", async () => {
    const select = '{n: @, left: $reply.headers.quota.left, status: $reply.status}';
    const { answered } = await loadWsdl(wsdl, { tool: { result: { select } } });
    const reply = envelope('<t:runResponse><t:return>1</t:return></t:runResponse>', {
      header: '<t:Quota><t:left>9</t:left></t:Quota>',
    });
    expect((await answered(reply)).json()).toEqual({ n: 1, left: 9, status: 200 });
  });

  test('an object is a SOAP header even if the binding forgets it, and only a mapping can set one', async () => {
    const schema = schemaOf(wrapper('run') + wrapper('Session', sequence(element('id'))));
    const fixed = { 'header.Session.id': 's1', 'header.Trace': { '@xmlns': 'urn:o', level: 2 } };
    const { request, refusal } = await loadWsdl(wsdlOf(schema), { tool: { fixed } });
    const { text, headers } = await request({});
    expect(text).toContain(
      '<ns1:Session><ns1:id>s1</ns1:id></ns1:Session><Trace xmlns="urn:o"><level>2</level></Trace>',
    );
    expect(headers).not.toHaveProperty('session');
    expect(await refusal({ header: { Other: { a: 1 } } })).toContain('not an argument');
  });

  test('a caller cannot add to the declared headers', async () => {
    const { refusal } = await loadWsdl(wsdl);
    for (const args of [{ Security: { a: 1 } }, { header: { Security: { a: 1 } } }, { header_Security: 'x' }])
      expect(await refusal(args)).toContain('not an argument');
  });

  test("a result's note leaves out a reply header that holds a credential", async () => {
    const schema = schemaOf(
      wrapper('run') +
        wrapper('Account', sequence(element('Password'))) +
        wrapper('Quota', sequence(element('left', 'int'))) +
        wrapper('runResponse'),
    );
    const { answered } = await loadWsdl(wsdlOf(schema, { run: { outputHeaders: ['Account', 'Quota'] } }));
    const header = '<t:Account><t:Password>pw</t:Password></t:Account><t:Quota><t:left>9</t:left></t:Quota>';
    expect((await answered(envelope('<t:runResponse/>', { header }))).note).toBe('quota: {"left":9}');
  });

  test.each([
    ['header.Session.id', '<ns1:Session><ns1:id>token-number-2</ns1:id></ns1:Session>'],
    ['body.ticket', '<ns1:ticket>token-number-2</ns1:ticket>'],
  ])('a login sets %s, and is made again when a fault says that it ran out', async (path, expected) => {
    let logins = 0;
    const answer = ({ text }) => {
      if (text.includes('signIn'))
        return xmlReply(responseOf(`<token>token-number-${++logins}</token><ttl>1</ttl>`, 'signInResponse'));
      const fault = '<e:Fault><faultcode>t:Expired</faultcode><faultstring>old</faultstring></e:Fault>';
      return logins === 1 ? xmlReply(envelope(fault), 500) : xmlReply(responseOf('<return>1</return>'));
    };
    const login = {
      operation: 'signIn',
      with: { 'body.user': 'ann' },
      set: { [path]: { from: 'reply.token' } },
      expired: "code == 'Expired'",
    };
    const { request, schema: published, requests } = await loadWsdl(wsdl, { answer, service: { auth: { login } } });
    expect(Object.keys(published.properties)).not.toContain(path.split('.').slice(1).join('_'));
    expect((await request({})).text).toContain(expected);
    expect(requests[0].text).not.toContain('token-number');
  });
});

describe('policies', () => {
  const policyOf = (assertions) => ({
    before: `<p:Policy xmlns:p="http://www.w3.org/ns/ws-policy" xmlns:sp="http://docs.oasis-open.org/ws-sx/ws-securitypolicy/200702"
      xmlns:u="http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-wssecurity-utility-1.0.xsd" u:Id="P">${assertions}</p:Policy>`,
    policy: '<p:PolicyReference xmlns:p="http://www.w3.org/ns/ws-policy" URI="#P"/>',
  });
  const withPolicy = (assertions, more) => loadWsdl(wsdlOf(PLAIN, { run: {} }, policyOf(assertions)), more);

  test('WS-Addressing is sent only where the WSDL asks for it', async () => {
    const { request, upstream } = await withPolicy(
      '<a:UsingAddressing xmlns:a="http://www.w3.org/2006/05/addressing/wsdl"/>',
    );
    const [first, second] = [(await request({})).text, (await request({})).text];
    expect([textOf(first, 'Action'), textOf(first, 'To')]).toEqual(['urn:do/run', `${upstream.url}/Shop`]);
    expect(textOf(first, 'MessageID')).not.toBe(textOf(second, 'MessageID'));
    expect((await (await loadWsdl(wsdlOf(PLAIN))).request({})).text).not.toContain('addressing');
  });

  test.each([
    ['an optional assertion', policyOf('<a:Addressing xmlns:a="urn:a" p:Optional="true"/>')],
    ['an extension that is not required', { policy: '<a:UsingAddressing xmlns:a="urn:a" w:required="false"/>' }],
  ])('%s adds no header', async (_name, options) => {
    const { request } = await loadWsdl(wsdlOf(PLAIN, { run: {} }, options));
    expect((await request({})).text).not.toContain('Header');
  });

  test('what cannot be met is named at load, unless an alternative can be', async () => {
    expect((await withPolicy('<sp:AsymmetricBinding/>')).logged.join()).toMatch(/ShopPort.*XML signatures/);
    const either =
      '<p:ExactlyOne><sp:SymmetricBinding/><p:All><sp:TransportBinding/><sp:UsernameToken/></p:All></p:ExactlyOne>';
    expect((await withPolicy(either)).logged).toEqual([expect.stringContaining('auth.usernameToken')]);
    expect((await withPolicy('<sp:X509Token p:Optional="true"/><p:PolicyReference URI="#P"/>')).logged).toEqual([]);
  });
});

describe('UsernameToken', () => {
  const password = 'sésame&<open>';
  const open = (more) =>
    loadWsdl(wsdlOf(PLAIN), { service: { auth: { usernameToken: { user: 'ann', password, ...more } } } });

  test('a timestamp goes with a password only where it is asked for', async () => {
    expect((await (await open()).request({})).text).not.toContain('Timestamp');
    const { text } = await (await open({ timestamp: true })).request({});
    expect([textOf(text, 'Username'), textOf(text, 'Password')]).toEqual(['ann', 'sésame&amp;&lt;open&gt;']);
    expect(Date.parse(textOf(text, 'Expires')) - Date.parse(textOf(text, 'Created'))).toBe(300_000);
  });

  test('a digest has a new nonce each time', async () => {
    const { request } = await open({ digest: true });
    const [{ text }, second] = [await request({}), await request({})];
    const nonce = Buffer.from(textOf(text, 'Nonce'), 'base64');
    expect(textOf(text, 'Password')).toBe(
      createHash('sha1')
        .update(nonce)
        .update(textOf(text, 'Created') + password)
        .digest('base64'),
    );
    expect(textOf(second.text, 'Nonce')).not.toBe(textOf(text, 'Nonce'));
  });

  test('a server that echoes the request does not give the password away', async () => {
    const service = { auth: { usernameToken: { user: 'ann', password } } };
    const { call } = await loadWsdl(wsdlOf(PLAIN), {
      service,
      answer: ({ text }) => xmlReply(`Bad request: ${text}`, 400),
    });
    expect((await call({})).text).not.toContain('sésame');
  });
});

describe('ports', () => {
  const types = `<w:types>${PLAIN}</w:types>`;
  const soap12 = portOf({ run: {} }, { soap: 's12' })
    .replace(/^.*<\/w:portType>/s, '')
    .replaceAll(/Shop(?=Binding|Port|Service)/g, 'Shop12');
  const both = definitions(types + soap12 + portOf({ run: {} }));

  test('each port type is offered once, by SOAP 1.1 unless soap.port says otherwise', async () => {
    const usual = await loadWsdl(both);
    expect(usual.tools.map(({ name }) => name)).toEqual(['run']);
    expect((await usual.request({})).text).toContain(SOAP_11);
    expect((await (await loadWsdl(both, { service: { soap: { port: 'Shop12Port' } } })).request({})).text).toContain(
      SOAP_12,
    );
    await expect(loadWsdl(both, { service: { soap: { port: 'Shop12' } } })).rejects.toThrow(/soap\.port.*Shop12Port/);
  });

  test('only names that collide get their port type, and each port keeps its path', async () => {
    const getAll = { input: '<w:part name="p" element="t:run"/>' };
    const { tools, request } = await loadWsdl(
      definitions(types + portOf({ run: {}, getAll }) + portOf({ run: {} }, { name: 'Admin' })),
    );
    expect(tools.map(({ name }) => name).sort()).toEqual(['admin_run', 'get_all', 'shop_run']);
    expect((await request({}, { name: 'admin_run' })).url).toBe('/Admin');
  });
});
