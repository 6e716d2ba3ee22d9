import java.io.*;
import java.net.URI;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.*;
import org.apache.olingo.odata2.api.*;
import org.apache.olingo.odata2.api.commons.*;
import org.apache.olingo.odata2.api.edm.*;
import org.apache.olingo.odata2.api.ep.*;
import org.apache.olingo.odata2.api.exception.*;
import org.apache.olingo.odata2.api.processor.*;
import org.apache.olingo.odata2.api.uri.*;
import org.apache.olingo.odata2.api.uri.expression.*;
import org.apache.olingo.odata2.api.uri.info.*;
import org.apache.olingo.odata2.core.*;
import org.apache.olingo.odata2.core.edm.provider.EdmxProvider;

/** Serves the metadata in its argument from memory. Olingo parses every URL and body, and writes every reply. */
public class Olingo2 extends ODataSingleProcessor {
  static final Map<String, List<Map<String, Object>>> SETS = new HashMap<>();
  static long clock = 1_700_000_000_000L;

  static List<Map<String, Object>> rows(EdmEntitySet set) throws EdmException {
    return SETS.computeIfAbsent(set.getName(), name -> new ArrayList<>());
  }

  static Object valueOf(EdmSimpleType type, String literal, EdmLiteralKind kind) throws EdmException {
    return type.valueOfString(literal, kind, null, type.getDefaultType());
  }

  static Map<String, Object> find(EdmEntitySet set, List<KeyPredicate> keys) throws ODataException {
    List<Map<String, Object>> found = new ArrayList<>(rows(set));
    for (KeyPredicate key : keys) {
      Object value = valueOf((EdmSimpleType) key.getProperty().getType(), key.getLiteral(), EdmLiteralKind.DEFAULT);
      String name = key.getProperty().getName();
      found.removeIf(row -> !value.equals(row.get(name)));
    }
    if (found.isEmpty()) throw new ODataNotFoundException(ODataNotFoundException.ENTITY);
    return found.get(0);
  }

  /** A literal is read as the type of what it is compared with. */
  static Object evaluate(CommonExpression node, Map<String, Object> row, EdmType type) throws EdmException {
    if (node instanceof PropertyExpression property) return row.get(property.getPropertyName());
    if (node instanceof LiteralExpression literal) {
      String text = literal.getUriLiteral();
      if (text.equals("null")) return null;
      return valueOf((EdmSimpleType) type, EdmSimpleTypeKind.parseUriLiteral(text).getLiteral(), EdmLiteralKind.DEFAULT);
    }
    if (node instanceof MethodExpression method) {
      EdmType text = EdmSimpleTypeKind.String.getEdmSimpleTypeInstance();
      String first = (String) evaluate(method.getParameters().get(0), row, text);
      String second = (String) evaluate(method.getParameters().get(1), row, text);
      return method.getMethod() == MethodOperator.SUBSTRINGOF ? second.contains(first) : first.startsWith(second);
    }
    BinaryExpression binary = (BinaryExpression) node;
    EdmType operands = binary.getLeftOperand().getEdmType();
    Object left = evaluate(binary.getLeftOperand(), row, operands), right = evaluate(binary.getRightOperand(), row, operands);
    return switch (binary.getOperator()) {
      case AND -> (Boolean) left && (Boolean) right;
      case OR -> (Boolean) left || (Boolean) right;
      default -> Listener.compare(binary.getOperator().name(), left, right);
    };
  }

  EntityProviderWriteProperties.ODataEntityProviderPropertiesBuilder writing() throws ODataException {
    return EntityProviderWriteProperties.serviceRoot(getContext().getPathInfo().getServiceRoot());
  }

  static Map<String, Object> stamped(Map<String, Object> row) {
    Calendar now = Calendar.getInstance(TimeZone.getTimeZone("GMT"));
    now.setTimeInMillis(clock += 1000);
    row.put("Changed", now);
    return row;
  }

  void checkETag(EdmEntitySet set, Map<String, Object> row) throws ODataException {
    String given = getContext().getRequestHeader("If-Match");
    String current = EntityProvider.writeEntry("application/json", set, row, writing().build()).getETag();
    if (given != null && !given.equals(current)) throw new ODataPreconditionFailedException(ODataPreconditionFailedException.COMMON);
  }

  static Map<String, Object> parse(EdmEntitySet set, InputStream body, String type, boolean merges) throws ODataException {
    return EntityProvider.readEntry(type, set, body, EntityProviderReadProperties.init().mergeSemantic(merges).build()).getProperties();
  }

  @Override
  public ODataResponse readEntitySet(GetEntitySetUriInfo uri, String type) throws ODataException {
    List<Map<String, Object>> found = new ArrayList<>();
    for (Map<String, Object> row : rows(uri.getTargetEntitySet()))
      if (uri.getFilter() == null || (Boolean) evaluate(uri.getFilter().getExpression(), row, null)) found.add(row);
    int from = uri.getSkipToken() == null ? 0 : Integer.parseInt(uri.getSkipToken());
    int to = Math.min(found.size(), from + Listener.PAGE_SIZE);
    String query = getContext().getPathInfo().getRequestUri().getRawQuery().replaceAll("&\\$skiptoken=\\d+", "");
    String next = to < found.size() ? uri.getTargetEntitySet().getName() + "?" + query + "&$skiptoken=" + to : null;
    ExpandSelectTreeNode selected = UriParser.createExpandSelectTree(uri.getSelect(), uri.getExpand());
    return EntityProvider.writeFeed(type, uri.getTargetEntitySet(), found.subList(from, to), writing().nextLink(next).expandSelectTree(selected).build());
  }

  @Override
  public ODataResponse readEntity(GetEntityUriInfo uri, String type) throws ODataException {
    return EntityProvider.writeEntry(type, uri.getTargetEntitySet(), find(uri.getTargetEntitySet(), uri.getKeyPredicates()), writing().build());
  }

  @Override
  public ODataResponse createEntity(PostUriInfo uri, InputStream body, String given, String type) throws ODataException {
    Map<String, Object> row = stamped(new HashMap<>(parse(uri.getTargetEntitySet(), body, given, false)));
    rows(uri.getTargetEntitySet()).add(row);
    return EntityProvider.writeEntry(type, uri.getTargetEntitySet(), row, writing().build());
  }

  @Override
  public ODataResponse updateEntity(PutMergePatchUriInfo uri, InputStream body, String given, boolean merges, String type) throws ODataException {
    Map<String, Object> row = find(uri.getTargetEntitySet(), uri.getKeyPredicates());
    checkETag(uri.getTargetEntitySet(), row);
    stamped(row).putAll(parse(uri.getTargetEntitySet(), body, given, merges));
    return ODataResponse.newBuilder().eTag(EntityProvider.writeEntry("application/json", uri.getTargetEntitySet(), row, writing().build()).getETag()).build();
  }

  @Override
  public ODataResponse deleteEntity(DeleteUriInfo uri, String type) throws ODataException {
    Map<String, Object> row = find(uri.getTargetEntitySet(), uri.getKeyPredicates());
    checkETag(uri.getTargetEntitySet(), row);
    rows(uri.getTargetEntitySet()).remove(row);
    return ODataResponse.newBuilder().build();
  }

  /** `Near` gives the farms whose name is the city. */
  @Override
  public ODataResponse executeFunctionImport(GetFunctionImportUriInfo uri, String type) throws ODataException {
    EdmFunctionImport function = uri.getFunctionImport();
    if (function.getName().equals("Recount")) return EntityProvider.writeFunctionImport(type, function, Long.MAX_VALUE, writing().build());
    EdmEntitySet farms = function.getEntityContainer().getEntitySet("Farms");
    String city = uri.getFunctionImportParameters().get("city").getLiteral();
    return EntityProvider.writeFeed(type, farms, rows(farms).stream().filter(row -> city.equals(row.get("Name"))).toList(), writing().build());
  }

  public static void main(String[] args) throws Exception {
    EdmxProvider provider = new EdmxProvider().parse(new FileInputStream(args[0]), false);
    ODataServiceFactory factory = new ODataServiceFactory() {
      @Override
      public ODataService createService(ODataContext context) {
        return createODataSingleProcessorService(provider, new Olingo2());
      }
    };
    Listener.serve((exchange, root) -> {
      URI asked = exchange.getRequestURI();
      PathInfoImpl path = new PathInfoImpl();
      path.setServiceRoot(URI.create(root));
      path.setRequestUri(URI.create(root).resolve(asked));
      path.setODataPathSegment(Arrays.stream(asked.getRawPath().substring("/odata/".length()).split("/"))
          .map(segment -> (PathSegment) new ODataPathSegmentImpl(segment, null)).toList());
      Map<String, List<String>> query = new HashMap<>();
      for (String pair : asked.getRawQuery() == null ? new String[0] : asked.getRawQuery().split("&"))
        query.put(pair.split("=")[0], List.of(URLDecoder.decode(pair.split("=", 2)[1], StandardCharsets.UTF_8)));
      ODataRequest request = ODataRequest.method(ODataHttpMethod.valueOf(exchange.getRequestMethod()))
          .pathInfo(path).allQueryParameters(query).requestHeaders(exchange.getRequestHeaders())
          .acceptHeaders(exchange.getRequestHeaders().get("Accept")).acceptableLanguages(List.of(Locale.ENGLISH))
          .contentType(Objects.toString(exchange.getRequestHeaders().getFirst("Content-Type"), "application/json")).body(exchange.getRequestBody()).build();
      ODataContextImpl context = new ODataContextImpl(request, factory);
      ODataService service = factory.createService(context);
      context.setService(service);
      service.getProcessor().setContext(context);
      ODataResponse response = new ODataRequestHandler(factory, service, context).handle(request);
      Map<String, String> headers = new HashMap<>();
      for (String name : response.getHeaderNames()) headers.put(name, response.getHeader(name));
      return new Listener.Answer(response.getStatus().getStatusCode(), headers, response.getEntity() == null ? null : response.getEntityAsStream());
    });
  }
}
