import java.io.File;
import java.nio.file.Files;
import javax.xml.parsers.DocumentBuilderFactory;
import org.apache.ws.security.WSPasswordCallback;
import org.apache.ws.security.WSSConfig;
import org.apache.ws.security.WSSecurityEngine;
import org.apache.ws.security.WSSecurityEngineResult;
import org.apache.ws.security.WSSecurityException;

/** Prints, for each envelope, the actions that WSS4J verified, or "refused". Usage: Wss4jJudge PASSWORD_FILE FILE... */
public class Wss4jJudge {
  public static void main(String[] arguments) throws Exception {
    String password = new String(Files.readAllBytes(new File(arguments[0]).toPath()), "UTF-8");
    DocumentBuilderFactory parser = DocumentBuilderFactory.newInstance();
    parser.setNamespaceAware(true);
    WSSConfig config = WSSConfig.getNewInstance();
    config.setWsiBSPCompliant(true);
    WSSecurityEngine engine = new WSSecurityEngine();
    engine.setWssConfig(config);
    for (int i = 1; i < arguments.length; i++) {
      try {
        int actions = 0;
        for (WSSecurityEngineResult result : engine.processSecurityHeader(
            parser.newDocumentBuilder().parse(new File(arguments[i])), null,
            callbacks -> ((WSPasswordCallback) callbacks[0]).setPassword(password), null)) {
          actions |= (Integer) result.get(WSSecurityEngineResult.TAG_ACTION);
        }
        System.out.println(actions);
      } catch (WSSecurityException refusal) {
        System.out.println("refused");
      }
    }
  }
}
