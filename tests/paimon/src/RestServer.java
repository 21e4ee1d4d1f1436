import java.io.IOException;
import java.lang.reflect.Field;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Map;
import javax.net.ServerSocketFactory;
import okhttp3.mockwebserver.MockWebServer;
import org.apache.paimon.rest.RESTCatalogServer;
import org.apache.paimon.rest.auth.BearTokenAuthProvider;
import org.apache.paimon.rest.responses.ConfigResponse;

/** Paimon's own REST server, on the loopback interface. */
final class RestServer {
    private final MockWebServer http;

    RestServer(String folder, String token, String warehouse) throws Exception {
        ConfigResponse config = new ConfigResponse(Map.of("prefix", "paimon"), Map.of());
        RESTCatalogServer catalog = new RESTCatalogServer(folder, new BearTokenAuthProvider(token), config, warehouse);
        Field field = RESTCatalogServer.class.getDeclaredField("server");
        field.setAccessible(true);
        http = (MockWebServer) field.get(catalog);
        http.setServerSocketFactory(new NoDelay());
        http.start(InetAddress.getByName("127.0.0.1"), 0);
    }

    String url() {
        return "http://127.0.0.1:" + http.getPort();
    }

    int requests() {
        return http.getRequestCount();
    }

    /** The server writes a reply's head and body apart, so Nagle's algorithm would add 40 ms to each request. */
    private static final class NoDelay extends ServerSocketFactory {
        @Override
        public ServerSocket createServerSocket() throws IOException {
            return new ServerSocket() {
                @Override
                public Socket accept() throws IOException {
                    Socket socket = super.accept();
                    socket.setTcpNoDelay(true);
                    return socket;
                }
            };
        }

        @Override
        public ServerSocket createServerSocket(int port) {
            throw new UnsupportedOperationException();
        }

        @Override
        public ServerSocket createServerSocket(int port, int backlog) {
            throw new UnsupportedOperationException();
        }

        @Override
        public ServerSocket createServerSocket(int port, int backlog, InetAddress address) {
            throw new UnsupportedOperationException();
        }
    }
}
