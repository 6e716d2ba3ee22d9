import java.io.FileReader;
import java.net.URI;
import java.util.*;
import org.apache.olingo.commons.api.data.*;
import org.apache.olingo.commons.api.edm.*;
import org.apache.olingo.commons.api.format.ContentType;
import org.apache.olingo.commons.api.http.HttpMethod;
import org.apache.olingo.server.api.*;
import org.apache.olingo.server.api.etag.CustomETagSupport;
import org.apache.olingo.server.api.processor.*;
import org.apache.olingo.server.api.serializer.*;
import org.apache.olingo.server.api.uri.*;
import org.apache.olingo.server.api.uri.queryoption.expression.*;
import org.apache.olingo.server.api.uri.queryoption.expression.Enumeration;
import org.apache.olingo.server.core.MetadataParser;

/** Serves the metadata in its argument from memory. Olingo parses every URL and body, and writes every reply. */
public class Olingo4 implements EntityCollectionProcessor, EntityProcessor, ActionPrimitiveProcessor, CustomETagSupport {
  static final OData ODATA = OData.newInstance();
  static final Map<String, List<Entity>> SETS = new HashMap<>();
  static ServiceMetadata metadata;
  static int version;

  static EdmEntitySet setOf(UriInfo uri) {
    UriResource first = uri.getUriResourceParts().get(0);
    return first instanceof UriResourceEntitySet set ? set.getEntitySet() : metadata.getEdm().getEntityContainer().getEntitySet("Farms");
  }

  static List<Entity> rows(UriInfo uri) {
    return SETS.computeIfAbsent(setOf(uri).getName(), name -> new ArrayList<>());
  }

  static Object valueOf(EdmType type, String literal) {
    EdmPrimitiveType primitive = (EdmPrimitiveType) type;
    try {
      return literal.equals("null") ? null : primitive.valueOfString(primitive.fromUriLiteral(literal), true, null, 30, 12, true, primitive.getDefaultType());
    } catch (EdmPrimitiveTypeException error) {
      throw new IllegalArgumentException(error);
    }
  }

  static Object field(Entity row, String name) {
    return row.getProperty(name) == null ? null : row.getProperty(name).getValue();
  }

  static Entity find(UriInfo uri) throws ODataApplicationException {
    List<Entity> found = new ArrayList<>(rows(uri));
    for (UriParameter key : ((UriResourceEntitySet) uri.getUriResourceParts().get(0)).getKeyPredicates()) {
      Object value = valueOf(setOf(uri).getEntityType().getProperty(key.getName()).getType(), key.getText());
      found.removeIf(row -> !value.equals(field(row, key.getName())));
    }
    if (found.isEmpty()) throw new ODataApplicationException("No such record.", 404, Locale.ENGLISH);
    return found.get(0);
  }

  /** A literal is read as the type of what it is compared with. */
  static Object evaluate(Expression node, Entity row, EdmType type) {
    if (node instanceof Member member) return field(row, member.getResourcePath().getUriResourceParts().get(0).getSegmentValue());
    if (node instanceof Literal literal) return valueOf(type, literal.getText());
    if (node instanceof Enumeration member) return valueOf(type, type.getFullQualifiedName() + "'" + member.getValues().get(0) + "'");
    if (node instanceof Method method) {
      EdmType text = ODATA.createPrimitiveTypeInstance(EdmPrimitiveTypeKind.String);
      String first = (String) evaluate(method.getParameters().get(0), row, text);
      String second = (String) evaluate(method.getParameters().get(1), row, text);
      return method.getMethod() == MethodKind.CONTAINS ? first.contains(second) : first.startsWith(second);
    }
    Binary binary = (Binary) node;
    EdmType operands = binary.getLeftOperand() instanceof Member member ? member.getType() : null;
    Object left = evaluate(binary.getLeftOperand(), row, operands), right = evaluate(binary.getRightOperand(), row, operands);
    return switch (binary.getOperator()) {
      case AND -> (Boolean) left && (Boolean) right;
      case OR -> (Boolean) left || (Boolean) right;
      default -> Listener.compare(binary.getOperator().name(), left, right);
    };
  }

  static void answer(ODataResponse response, int status, ContentType type, SerializerResult result) {
    response.setStatusCode(status);
    response.setHeader("Content-Type", type.toContentTypeString());
    response.setContent(result.getContent());
  }

  static void answer(ODataResponse response, int status, ContentType type, UriInfo uri, Entity row) throws ODataLibraryException {
    ContextURL context = ContextURL.with().entitySet(setOf(uri)).suffix(ContextURL.Suffix.ENTITY).build();
    answer(response, status, type, ODATA.createSerializer(type).entity(metadata, setOf(uri).getEntityType(), row, EntitySerializerOptions.with().contextURL(context).build()));
  }

  static Entity parse(ODataRequest request, UriInfo uri, ContentType type) throws ODataLibraryException {
    return ODATA.createDeserializer(type, metadata).entity(request.getBody(), setOf(uri).getEntityType()).getEntity();
  }

  static Entity findUnchanged(ODataRequest request, UriInfo uri) throws ODataApplicationException, ODataLibraryException {
    Entity row = find(uri);
    ODATA.createETagHelper().checkChangePreconditions(row.getETag(), request.getHeaders("If-Match"), null);
    return row;
  }

  public void init(OData odata, ServiceMetadata given) {}

  public boolean hasETag(EdmBindingTarget target) {
    return target.getName().equals("Farms");
  }

  public boolean hasMediaETag(EdmBindingTarget target) {
    return false;
  }

  /** The function `Near` gives the farms whose name is the city. */
  public void readEntityCollection(ODataRequest request, ODataResponse response, UriInfo uri, ContentType type) throws ODataLibraryException {
    List<Entity> found = new ArrayList<>(rows(uri));
    if (uri.getFilterOption() != null) found.removeIf(row -> !(Boolean) evaluate(uri.getFilterOption().getExpression(), row, null));
    if (uri.getUriResourceParts().get(0) instanceof UriResourceFunction near) {
      Object city = valueOf(ODATA.createPrimitiveTypeInstance(EdmPrimitiveTypeKind.String), near.getParameters().get(0).getText());
      found.removeIf(row -> !city.equals(field(row, "Name")));
    }
    int from = uri.getSkipTokenOption() == null ? 0 : Integer.parseInt(uri.getSkipTokenOption().getValue());
    int to = Math.min(found.size(), from + Listener.PAGE_SIZE);
    EntityCollection page = new EntityCollection();
    page.getEntities().addAll(found.subList(from, to));
    String asked = request.getRawRequestUri().replaceAll("[?&]\\$skiptoken=\\d+", "");
    if (to < found.size()) page.setNext(URI.create(asked + (asked.contains("?") ? "&" : "?") + "$skiptoken=" + to));
    var options = EntityCollectionSerializerOptions.with().contextURL(ContextURL.with().entitySet(setOf(uri)).build()).select(uri.getSelectOption());
    answer(response, 200, type, ODATA.createSerializer(type).entityCollection(metadata, setOf(uri).getEntityType(), page, options.build()));
  }

  public void readEntity(ODataRequest request, ODataResponse response, UriInfo uri, ContentType type) throws ODataApplicationException, ODataLibraryException {
    answer(response, 200, type, uri, find(uri));
  }

  public void createEntity(ODataRequest request, ODataResponse response, UriInfo uri, ContentType given, ContentType type) throws ODataLibraryException {
    Entity row = parse(request, uri, given);
    if (hasETag(setOf(uri))) row.setETag("W/\"" + ++version + "\"");
    rows(uri).add(row);
    answer(response, 201, type, uri, row);
  }

  public void updateEntity(ODataRequest request, ODataResponse response, UriInfo uri, ContentType given, ContentType type) throws ODataApplicationException, ODataLibraryException {
    Entity row = findUnchanged(request, uri);
    for (Property changed : parse(request, uri, given).getProperties()) {
      row.getProperties().remove(row.getProperty(changed.getName()));
      row.addProperty(changed);
    }
    row.setETag("W/\"" + ++version + "\"");
    answer(response, 200, type, uri, row);
  }

  public void deleteEntity(ODataRequest request, ODataResponse response, UriInfo uri) throws ODataApplicationException, ODataLibraryException {
    rows(uri).remove(findUnchanged(request, uri));
    response.setStatusCode(204);
  }

  public void processActionPrimitive(ODataRequest request, ODataResponse response, UriInfo uri, ContentType given, ContentType type) throws ODataLibraryException {
    EdmPrimitiveType count = ODATA.createPrimitiveTypeInstance(EdmPrimitiveTypeKind.Int64);
    Property value = new Property(null, "value", ValueType.PRIMITIVE, Long.MAX_VALUE);
    answer(response, 200, type, ODATA.createSerializer(type).primitive(metadata, count, value, PrimitiveSerializerOptions.with().contextURL(ContextURL.with().type(count).build()).build()));
  }

  public static void main(String[] args) throws Exception {
    MetadataParser parser = new MetadataParser().parseAnnotations(true).useLocalCoreVocabularies(true).implicitlyLoadCoreVocabularies(true).referenceResolver(null);
    metadata = parser.buildServiceMetadata(new FileReader(args[0]));
    Listener.serve((exchange, root) -> {
      URI asked = exchange.getRequestURI();
      ODataRequest request = new ODataRequest();
      request.setMethod(HttpMethod.valueOf(exchange.getRequestMethod()));
      request.setRawBaseUri(root.replaceAll("/$", ""));
      request.setRawRequestUri(URI.create(root).resolve(asked).toString());
      request.setRawODataPath(asked.getRawPath().substring("/odata".length()));
      request.setRawQueryPath(asked.getRawQuery());
      request.setBody(exchange.getRequestBody());
      exchange.getRequestHeaders().forEach(request::addHeader);
      ODataHandler handler = ODATA.createRawHandler(metadata);
      Olingo4 processor = new Olingo4();
      handler.register((Processor) processor);
      handler.register((OlingoExtension) processor);
      ODataResponse response = handler.process(request);
      Map<String, String> headers = new HashMap<>();
      for (String name : response.getAllHeaders().keySet()) headers.put(name, response.getHeader(name));
      return new Listener.Answer(response.getStatusCode(), headers, response.getContent());
    });
  }
}
