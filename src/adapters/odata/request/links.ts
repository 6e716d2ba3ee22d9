import { unlessBroken } from '../csdl/model.js';
import type { EdmResource } from '../csdl/resources.js';
import type { EdmProperty } from '../csdl/types.js';

/**
 * The entity set in which a write names the record that `property` is to lead to. There is none where a field of the
 * record itself holds that key, since setting the field is enough.
 */
export function linkTarget(
  resource: EdmResource,
  property: EdmProperty,
  all: ReadonlyMap<string, EdmResource>,
): EdmResource | undefined {
  if (!property.isNavigation || property.isCollection || property.foreignKeys.length > 0) return undefined;
  const binding = resource.element
    .childrenNamed('NavigationPropertyBinding')
    .find(({ attributes }) => attributes.Path === property.name);
  const target = all.get(binding?.attributes.Target?.replace(/^[^/]*\.[^/]*\//, '') ?? '');
  const isKeyed = target && !target.parent && !target.isSingle && unlessBroken(target.type)?.keys.length;
  return isKeyed ? target : undefined;
}
