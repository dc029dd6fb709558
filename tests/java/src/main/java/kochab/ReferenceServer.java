package kochab;

import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.server.Server;

/**
 * Iceberg's reference REST catalog, with no authentication, on the loopback address. It takes a
 * JDBC URL, a warehouse and any catalog properties as KEY=VALUE, prints its URI, and serves until
 * its input ends. The port is a free one, unless the system property "port" names it.
 */
public final class ReferenceServer {
  private ReferenceServer() {}

  public static void main(String[] args) throws Exception {
    try (var catalog = new JdbcCatalog()) {
      catalog.setConf(new Configuration());
      // SQLite takes one writer at a time.
      var properties = new HashMap<>(Map.of("uri", args[0], "warehouse", args[1], "clients", "1"));
      for (String property : Arrays.asList(args).subList(2, args.length)) {
        String[] pair = property.split("=", 2);
        properties.put(pair[0], pair[1]);
      }
      catalog.initialize("reference", properties);

      var context = new ServletContextHandler();
      context.addServlet(new RESTCatalogServlet(new RESTCatalogAdapter(catalog)), "/*");
      var server = new Server(new InetSocketAddress("127.0.0.1", Integer.getInteger("port", 0)));
      server.setHandler(context);
      server.start();

      System.out.println(server.getURI());
      System.in.transferTo(OutputStream.nullOutputStream());
      server.stop();
    }
  }
}
