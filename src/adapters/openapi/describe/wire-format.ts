import { pathToString } from '../../../model/field-path.js';
import { asNode, asText } from '../document/node.js';
import type { OperationNode, ParameterLocation, RequestBody, RequestLayout, Style } from './layout.js';
import { fieldStyle, styleOf } from './parameters.js';

function styleToString({ style, explode, allowReserved, delimiter, innerDelimiter, mediaType }: Style): string {
  if (mediaType) return mediaType;
  const joined = [delimiter, innerDelimiter].filter((text) => text !== ',').map((text) => JSON.stringify(text));
  return [style, explode ? 'exploded' : 'joined', ...joined, ...(allowReserved ? ['reserved'] : [])].join(' ');
}

function fieldFormats(location: string, { encoding }: RequestBody): [string, string][] {
  return Object.entries(encoding).flatMap(([name, value]): [string, string][] => {
    const style = fieldStyle(encoding, name);
    const format = style ? styleToString(style) : asText(asNode(value).contentType);
    return format ? [[pathToString([location, name]), format]] : [];
  });
}

/** Parameters in their location's default style are left out, so that adding one changes nothing here. */
export function wireFormatOf({ method, path }: OperationNode, layout: RequestLayout): Record<string, string> {
  const { parameters, querystring, body } = layout;
  const isDefault = (style: Style, location: ParameterLocation): boolean =>
    styleToString(style) === styleToString(styleOf({}, location));
  // Swagger's default differs from OpenAPI 3's, but only a list shows it.
  const isScalar = ({ type }: Readonly<Record<string, unknown>>): boolean =>
    typeof type === 'string' && type !== 'array' && type !== 'object';
  const styled = parameters.filter((parameter) => {
    const { explode } = isScalar(asNode(parameter.schema)) ? styleOf({}, parameter.in) : parameter;
    return !isDefault({ ...parameter, explode }, parameter.in);
  });
  return Object.fromEntries([
    ['route', `${method} ${path}`],
    ...styled.map((parameter) => [pathToString([parameter.in, parameter.name]), styleToString(parameter)]),
    ...(querystring ? [['query', querystring.mediaType], ...fieldFormats('query', querystring)] : []),
    ...(body ? [['body', body.mediaType], ...fieldFormats('body', body)] : []),
    ...(body?.positions?.prefixEncoding || body?.positions?.itemEncoding
      ? [['body[]', JSON.stringify(body.positions)]]
      : []),
  ]);
}
