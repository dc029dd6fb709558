package kochab;

import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.server.Server;

/**
 * Iceberg's reference REST catalog, with no authentication, on a free port of the loopback address.
 * It takes a JDBC URL and a warehouse, prints its URI, and serves until its input ends.
 */
public final class ReferenceServer {
  private ReferenceServer() {}

  public static void main(String[] args) throws Exception {
    try (var catalog = new JdbcCatalog()) {
      catalog.setConf(new Configuration());
      // SQLite takes one writer at a time.
      catalog.initialize("reference", Map.of("uri", args[0], "warehouse", args[1], "clients", "1"));

      var context = new ServletContextHandler();
      context.addServlet(new RESTCatalogServlet(new RESTCatalogAdapter(catalog)), "/*");
      var server = new Server(new InetSocketAddress("127.0.0.1", 0));
      server.setHandler(context);
      server.start();

      System.out.println(server.getURI());
      System.in.transferTo(OutputStream.nullOutputStream());
      server.stop();
    }
  }
}
