/*M!999999\- enable the sandbox mode */ 

/*!40101 SET @OLD_CHARACTER_SET_CLIENT=@@CHARACTER_SET_CLIENT */;
/*!40101 SET @OLD_CHARACTER_SET_RESULTS=@@CHARACTER_SET_RESULTS */;
/*!40101 SET @OLD_COLLATION_CONNECTION=@@COLLATION_CONNECTION */;
/*!40101 SET NAMES utf8mb4 */;
/*!40103 SET @OLD_TIME_ZONE=@@TIME_ZONE */;
/*!40103 SET TIME_ZONE='+00:00' */;
/*!40014 SET @OLD_UNIQUE_CHECKS=@@UNIQUE_CHECKS, UNIQUE_CHECKS=0 */;
/*!40014 SET @OLD_FOREIGN_KEY_CHECKS=@@FOREIGN_KEY_CHECKS, FOREIGN_KEY_CHECKS=0 */;
/*!40101 SET @OLD_SQL_MODE=@@SQL_MODE, SQL_MODE='NO_AUTO_VALUE_ON_ZERO' */;
/*!40111 SET @OLD_SQL_NOTES=@@SQL_NOTES, SQL_NOTES=0 */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `auth_group` (
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `name` varchar(150) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `name` (`name`)
) ENGINE=InnoDB AUTO_INCREMENT=3 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `auth_group` DISABLE KEYS */;
INSERT INTO `auth_group` VALUES
(1,'Moderators'),
(2,'Season managers');
/*!40000 ALTER TABLE `auth_group` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `auth_group_permissions` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `group_id` int(11) NOT NULL,
  `permission_id` int(11) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `auth_group_permissions_group_id_permission_id_0cd325b0_uniq` (`group_id`,`permission_id`),
  KEY `auth_group_permissio_permission_id_84c5c92e_fk_auth_perm` (`permission_id`),
  CONSTRAINT `auth_group_permissio_permission_id_84c5c92e_fk_auth_perm` FOREIGN KEY (`permission_id`) REFERENCES `auth_permission` (`id`),
  CONSTRAINT `auth_group_permissions_group_id_b120cbf9_fk_auth_group_id` FOREIGN KEY (`group_id`) REFERENCES `auth_group` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=3 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `auth_group_permissions` DISABLE KEYS */;
INSERT INTO `auth_group_permissions` VALUES
(1,1,101),
(2,2,102);
/*!40000 ALTER TABLE `auth_group_permissions` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `auth_permission` (
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `name` varchar(255) NOT NULL,
  `content_type_id` int(11) NOT NULL,
  `codename` varchar(100) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `auth_permission_content_type_id_codename_01ab375a_uniq` (`content_type_id`,`codename`),
  CONSTRAINT `auth_permission_content_type_id_2f476e4b_fk_django_co` FOREIGN KEY (`content_type_id`) REFERENCES `django_content_type` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=159 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `auth_permission` DISABLE KEYS */;
INSERT INTO `auth_permission` VALUES
(1,'Can add API key',1,'add_apikey'),
(2,'Can change API key',1,'change_apikey'),
(3,'Can delete API key',1,'delete_apikey'),
(4,'Can view API key',1,'view_apikey'),
(5,'Can add outbox row',2,'add_outboxrow'),
(6,'Can change outbox row',2,'change_outboxrow'),
(7,'Can delete outbox row',2,'delete_outboxrow'),
(8,'Can view outbox row',2,'view_outboxrow'),
(9,'Can add pulse',3,'add_pulse'),
(10,'Can change pulse',3,'change_pulse'),
(11,'Can delete pulse',3,'delete_pulse'),
(12,'Can view pulse',3,'view_pulse'),
(13,'Can add event',4,'add_event'),
(14,'Can change event',4,'change_event'),
(15,'Can delete event',4,'delete_event'),
(16,'Can view event',4,'view_event'),
(17,'Can add standing',5,'add_standing'),
(18,'Can change standing',5,'change_standing'),
(19,'Can delete standing',5,'delete_standing'),
(20,'Can view standing',5,'view_standing'),
(21,'Can add board',6,'add_board'),
(22,'Can change board',6,'change_board'),
(23,'Can delete board',6,'delete_board'),
(24,'Can view board',6,'view_board'),
(25,'Can add season',7,'add_season'),
(26,'Can change season',7,'change_season'),
(27,'Can delete season',7,'delete_season'),
(28,'Can view season',7,'view_season'),
(29,'Can add erasure',8,'add_erasure'),
(30,'Can change erasure',8,'change_erasure'),
(31,'Can delete erasure',8,'delete_erasure'),
(32,'Can view erasure',8,'view_erasure'),
(33,'Can add erasure key',9,'add_erasurekey'),
(34,'Can change erasure key',9,'change_erasurekey'),
(35,'Can delete erasure key',9,'delete_erasurekey'),
(36,'Can view erasure key',9,'view_erasurekey'),
(37,'Can add player',10,'add_player'),
(38,'Can change player',10,'change_player'),
(39,'Can delete player',10,'delete_player'),
(40,'Can view player',10,'view_player'),
(41,'Can add import',11,'add_import'),
(42,'Can change import',11,'change_import'),
(43,'Can delete import',11,'delete_import'),
(44,'Can view import',11,'view_import'),
(45,'Can add audit entry',12,'add_auditentry'),
(46,'Can change audit entry',12,'change_auditentry'),
(47,'Can delete audit entry',12,'delete_auditentry'),
(48,'Can view audit entry',12,'view_auditentry'),
(49,'Can add final table',13,'add_finaltable'),
(50,'Can change final table',13,'change_finaltable'),
(51,'Can delete final table',13,'delete_finaltable'),
(52,'Can view final table',13,'view_finaltable'),
(53,'Can add final row',14,'add_finalrow'),
(54,'Can change final row',14,'change_finalrow'),
(55,'Can delete final row',14,'delete_finalrow'),
(56,'Can view final row',14,'view_finalrow'),
(57,'Can add gap',15,'add_gap'),
(58,'Can change gap',15,'change_gap'),
(59,'Can delete gap',15,'delete_gap'),
(60,'Can view gap',15,'view_gap'),
(61,'Can add void',16,'add_void'),
(62,'Can change void',16,'change_void'),
(63,'Can delete void',16,'delete_void'),
(64,'Can view void',16,'view_void'),
(65,'Can add voided event',17,'add_voidedevent'),
(66,'Can change voided event',17,'change_voidedevent'),
(67,'Can delete voided event',17,'delete_voidedevent'),
(68,'Can view voided event',17,'view_voidedevent'),
(69,'Can add schedule lease',18,'add_schedulelease'),
(70,'Can change schedule lease',18,'change_schedulelease'),
(71,'Can delete schedule lease',18,'delete_schedulelease'),
(72,'Can view schedule lease',18,'view_schedulelease'),
(73,'Can add job',19,'add_run'),
(74,'Can change job',19,'change_run'),
(75,'Can delete job',19,'delete_run'),
(76,'Can view job',19,'view_run'),
(77,'Can add delivery',20,'add_delivery'),
(78,'Can change delivery',20,'change_delivery'),
(79,'Can delete delivery',20,'delete_delivery'),
(80,'Can view delivery',20,'view_delivery'),
(81,'Can add webhook',21,'add_webhook'),
(82,'Can change webhook',21,'change_webhook'),
(83,'Can delete webhook',21,'delete_webhook'),
(84,'Can view webhook',21,'view_webhook'),
(85,'Can add attempt',22,'add_attempt'),
(86,'Can change attempt',22,'change_attempt'),
(87,'Can delete attempt',22,'delete_attempt'),
(88,'Can view attempt',22,'view_attempt'),
(89,'Can add sampled day',23,'add_sampledday'),
(90,'Can change sampled day',23,'change_sampledday'),
(91,'Can delete sampled day',23,'delete_sampledday'),
(92,'Can view sampled day',23,'view_sampledday'),
(93,'Can add day outline',24,'add_dayoutline'),
(94,'Can change day outline',24,'change_dayoutline'),
(95,'Can delete day outline',24,'delete_dayoutline'),
(96,'Can view day outline',24,'view_dayoutline'),
(97,'Can add rank sample',25,'add_ranksample'),
(98,'Can change rank sample',25,'change_ranksample'),
(99,'Can delete rank sample',25,'delete_ranksample'),
(100,'Can view rank sample',25,'view_ranksample'),
(101,'Can void, correct, ban and erase',26,'moderate'),
(102,'Can manage boards, seasons and imports',26,'manage_seasons'),
(103,'Can add upload',27,'add_upload'),
(104,'Can change upload',27,'change_upload'),
(105,'Can delete upload',27,'delete_upload'),
(106,'Can view upload',27,'view_upload'),
(107,'Can add upload part',28,'add_uploadpart'),
(108,'Can change upload part',28,'change_uploadpart'),
(109,'Can delete upload part',28,'delete_uploadpart'),
(110,'Can view upload part',28,'view_uploadpart'),
(111,'Can add upload preview',29,'add_uploadpreview'),
(112,'Can change upload preview',29,'change_uploadpreview'),
(113,'Can delete upload preview',29,'delete_uploadpreview'),
(114,'Can view upload preview',29,'view_uploadpreview'),
(115,'Can add log entry',30,'add_logentry'),
(116,'Can change log entry',30,'change_logentry'),
(117,'Can delete log entry',30,'delete_logentry'),
(118,'Can view log entry',30,'view_logentry'),
(119,'Can add permission',31,'add_permission'),
(120,'Can change permission',31,'change_permission'),
(121,'Can delete permission',31,'delete_permission'),
(122,'Can view permission',31,'view_permission'),
(123,'Can add group',32,'add_group'),
(124,'Can change group',32,'change_group'),
(125,'Can delete group',32,'delete_group'),
(126,'Can view group',32,'view_group'),
(127,'Can add user',33,'add_user'),
(128,'Can change user',33,'change_user'),
(129,'Can delete user',33,'delete_user'),
(130,'Can view user',33,'view_user'),
(131,'Can add content type',34,'add_contenttype'),
(132,'Can change content type',34,'change_contenttype'),
(133,'Can delete content type',34,'delete_contenttype'),
(134,'Can view content type',34,'view_contenttype'),
(135,'Can add session',35,'add_session'),
(136,'Can change session',35,'change_session'),
(137,'Can delete session',35,'delete_session'),
(138,'Can view session',35,'view_session'),
(139,'Can add access attempt',36,'add_accessattempt'),
(140,'Can change access attempt',36,'change_accessattempt'),
(141,'Can delete access attempt',36,'delete_accessattempt'),
(142,'Can view access attempt',36,'view_accessattempt'),
(143,'Can add access log',37,'add_accesslog'),
(144,'Can change access log',37,'change_accesslog'),
(145,'Can delete access log',37,'delete_accesslog'),
(146,'Can view access log',37,'view_accesslog'),
(147,'Can add access failure',38,'add_accessfailurelog'),
(148,'Can change access failure',38,'change_accessfailurelog'),
(149,'Can delete access failure',38,'delete_accessfailurelog'),
(150,'Can view access failure',38,'view_accessfailurelog'),
(151,'Can add access attempt expiration',39,'add_accessattemptexpiration'),
(152,'Can change access attempt expiration',39,'change_accessattemptexpiration'),
(153,'Can delete access attempt expiration',39,'delete_accessattemptexpiration'),
(154,'Can view access attempt expiration',39,'view_accessattemptexpiration'),
(155,'Can add seen body',40,'add_seenbody'),
(156,'Can change seen body',40,'change_seenbody'),
(157,'Can delete seen body',40,'delete_seenbody'),
(158,'Can view seen body',40,'view_seenbody');
/*!40000 ALTER TABLE `auth_permission` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `auth_user` (
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `password` varchar(128) NOT NULL,
  `last_login` datetime(6) DEFAULT NULL,
  `is_superuser` tinyint(1) NOT NULL,
  `username` varchar(150) NOT NULL,
  `first_name` varchar(150) NOT NULL,
  `last_name` varchar(150) NOT NULL,
  `email` varchar(254) NOT NULL,
  `is_staff` tinyint(1) NOT NULL,
  `is_active` tinyint(1) NOT NULL,
  `date_joined` datetime(6) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `username` (`username`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `auth_user` DISABLE KEYS */;
INSERT INTO `auth_user` VALUES
(1,'pbkdf2_sha256$1000000$EZjRER1NTh6Z9mYLOPqkAZ$PoEULnngh0bIZIuTe6l53znPQcH090krYSrtUjIvmuo=','2027-01-04 05:01:24.125433',1,'root','','','root@example.com',1,1,'2027-01-04 05:01:17.804881');
/*!40000 ALTER TABLE `auth_user` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `auth_user_groups` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `user_id` int(11) NOT NULL,
  `group_id` int(11) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `auth_user_groups_user_id_group_id_94350c0c_uniq` (`user_id`,`group_id`),
  KEY `auth_user_groups_group_id_97559544_fk_auth_group_id` (`group_id`),
  CONSTRAINT `auth_user_groups_group_id_97559544_fk_auth_group_id` FOREIGN KEY (`group_id`) REFERENCES `auth_group` (`id`),
  CONSTRAINT `auth_user_groups_user_id_6a12ed8b_fk_auth_user_id` FOREIGN KEY (`user_id`) REFERENCES `auth_user` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `auth_user_groups` DISABLE KEYS */;
/*!40000 ALTER TABLE `auth_user_groups` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `auth_user_user_permissions` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `user_id` int(11) NOT NULL,
  `permission_id` int(11) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `auth_user_user_permissions_user_id_permission_id_14a6b632_uniq` (`user_id`,`permission_id`),
  KEY `auth_user_user_permi_permission_id_1fbb5f2c_fk_auth_perm` (`permission_id`),
  CONSTRAINT `auth_user_user_permi_permission_id_1fbb5f2c_fk_auth_perm` FOREIGN KEY (`permission_id`) REFERENCES `auth_permission` (`id`),
  CONSTRAINT `auth_user_user_permissions_user_id_a95ead1b_fk_auth_user_id` FOREIGN KEY (`user_id`) REFERENCES `auth_user` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `auth_user_user_permissions` DISABLE KEYS */;
/*!40000 ALTER TABLE `auth_user_user_permissions` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `axes_accessattempt` (
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `user_agent` varchar(255) NOT NULL,
  `ip_address` char(39) DEFAULT NULL,
  `username` varchar(255) DEFAULT NULL,
  `http_accept` varchar(1025) NOT NULL,
  `path_info` varchar(255) NOT NULL,
  `attempt_time` datetime(6) NOT NULL,
  `get_data` longtext NOT NULL,
  `post_data` longtext NOT NULL,
  `failures_since_start` int(10) unsigned NOT NULL CHECK (`failures_since_start` >= 0),
  PRIMARY KEY (`id`),
  UNIQUE KEY `axes_accessattempt_username_ip_address_user_agent_8ea22282_uniq` (`username`,`ip_address`,`user_agent`),
  KEY `axes_accessattempt_ip_address_10922d9c` (`ip_address`),
  KEY `axes_accessattempt_user_agent_ad89678b` (`user_agent`),
  KEY `axes_accessattempt_username_3f2d4ca0` (`username`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `axes_accessattempt` DISABLE KEYS */;
/*!40000 ALTER TABLE `axes_accessattempt` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `axes_accessattemptexpiration` (
  `access_attempt_id` int(11) NOT NULL,
  `expires_at` datetime(6) NOT NULL,
  PRIMARY KEY (`access_attempt_id`),
  CONSTRAINT `axes_accessattemptex_access_attempt_id_6b73a47a_fk_axes_acce` FOREIGN KEY (`access_attempt_id`) REFERENCES `axes_accessattempt` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `axes_accessattemptexpiration` DISABLE KEYS */;
/*!40000 ALTER TABLE `axes_accessattemptexpiration` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `axes_accessfailurelog` (
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `user_agent` varchar(255) NOT NULL,
  `ip_address` char(39) DEFAULT NULL,
  `username` varchar(255) DEFAULT NULL,
  `http_accept` varchar(1025) NOT NULL,
  `path_info` varchar(255) NOT NULL,
  `attempt_time` datetime(6) NOT NULL,
  `locked_out` tinyint(1) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `axes_accessfailurelog_user_agent_ea145dda` (`user_agent`),
  KEY `axes_accessfailurelog_ip_address_2e9f5a7f` (`ip_address`),
  KEY `axes_accessfailurelog_username_a8b7e8a4` (`username`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `axes_accessfailurelog` DISABLE KEYS */;
/*!40000 ALTER TABLE `axes_accessfailurelog` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `axes_accesslog` (
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `user_agent` varchar(255) NOT NULL,
  `ip_address` char(39) DEFAULT NULL,
  `username` varchar(255) DEFAULT NULL,
  `http_accept` varchar(1025) NOT NULL,
  `path_info` varchar(255) NOT NULL,
  `attempt_time` datetime(6) NOT NULL,
  `logout_time` datetime(6) DEFAULT NULL,
  `session_hash` varchar(64) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `axes_accesslog_ip_address_86b417e5` (`ip_address`),
  KEY `axes_accesslog_user_agent_0e659004` (`user_agent`),
  KEY `axes_accesslog_username_df93064b` (`username`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `axes_accesslog` DISABLE KEYS */;
/*!40000 ALTER TABLE `axes_accesslog` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `backoffice_rights` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `backoffice_rights` DISABLE KEYS */;
/*!40000 ALTER TABLE `backoffice_rights` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `backoffice_upload` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `name` varchar(200) NOT NULL,
  `size` int(10) unsigned NOT NULL CHECK (`size` >= 0),
  `uploaded_at` datetime(6) NOT NULL,
  `run_id` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `backoffice_upload_run_id_289c28aa_fk_jobs_run_id` (`run_id`),
  CONSTRAINT `backoffice_upload_run_id_289c28aa_fk_jobs_run_id` FOREIGN KEY (`run_id`) REFERENCES `jobs_run` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `backoffice_upload` DISABLE KEYS */;
/*!40000 ALTER TABLE `backoffice_upload` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `backoffice_uploadpart` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `data` longblob NOT NULL,
  `upload_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `backoffice_uploadpart_upload_id_aec55f2c_fk_backoffice_upload_id` (`upload_id`),
  CONSTRAINT `backoffice_uploadpart_upload_id_aec55f2c_fk_backoffice_upload_id` FOREIGN KEY (`upload_id`) REFERENCES `backoffice_upload` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `backoffice_uploadpart` DISABLE KEYS */;
/*!40000 ALTER TABLE `backoffice_uploadpart` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `backoffice_uploadpreview` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `choices` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL CHECK (json_valid(`choices`)),
  `content` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL CHECK (json_valid(`content`)),
  `upload_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `backoffice_uploadpre_upload_id_1b8adf92_fk_backoffic` (`upload_id`),
  CONSTRAINT `backoffice_uploadpre_upload_id_1b8adf92_fk_backoffic` FOREIGN KEY (`upload_id`) REFERENCES `backoffice_upload` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `backoffice_uploadpreview` DISABLE KEYS */;
/*!40000 ALTER TABLE `backoffice_uploadpreview` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `django_admin_log` (
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `action_time` datetime(6) NOT NULL,
  `object_id` longtext DEFAULT NULL,
  `object_repr` varchar(200) NOT NULL,
  `action_flag` smallint(5) unsigned NOT NULL CHECK (`action_flag` >= 0),
  `change_message` longtext NOT NULL,
  `content_type_id` int(11) DEFAULT NULL,
  `user_id` int(11) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `django_admin_log_content_type_id_c4bce8eb_fk_django_co` (`content_type_id`),
  KEY `django_admin_log_user_id_c564eba6_fk_auth_user_id` (`user_id`),
  CONSTRAINT `django_admin_log_content_type_id_c4bce8eb_fk_django_co` FOREIGN KEY (`content_type_id`) REFERENCES `django_content_type` (`id`),
  CONSTRAINT `django_admin_log_user_id_c564eba6_fk_auth_user_id` FOREIGN KEY (`user_id`) REFERENCES `auth_user` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `django_admin_log` DISABLE KEYS */;
/*!40000 ALTER TABLE `django_admin_log` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `django_content_type` (
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `app_label` varchar(100) NOT NULL,
  `model` varchar(100) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `django_content_type_app_label_model_76bd3d3b_uniq` (`app_label`,`model`)
) ENGINE=InnoDB AUTO_INCREMENT=41 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `django_content_type` DISABLE KEYS */;
INSERT INTO `django_content_type` VALUES
(30,'admin','logentry'),
(32,'auth','group'),
(31,'auth','permission'),
(33,'auth','user'),
(36,'axes','accessattempt'),
(39,'axes','accessattemptexpiration'),
(38,'axes','accessfailurelog'),
(37,'axes','accesslog'),
(26,'backoffice','rights'),
(27,'backoffice','upload'),
(28,'backoffice','uploadpart'),
(29,'backoffice','uploadpreview'),
(34,'contenttypes','contenttype'),
(11,'files','import'),
(12,'history','auditentry'),
(14,'history','finalrow'),
(13,'history','finaltable'),
(15,'history','gap'),
(16,'history','void'),
(17,'history','voidedevent'),
(40,'intake','seenbody'),
(19,'jobs','run'),
(18,'jobs','schedulelease'),
(24,'pages','dayoutline'),
(25,'pages','ranksample'),
(23,'pages','sampledday'),
(8,'players','erasure'),
(9,'players','erasurekey'),
(10,'players','player'),
(1,'rankings','apikey'),
(4,'rankings','event'),
(2,'rankings','outboxrow'),
(3,'rankings','pulse'),
(5,'rankings','standing'),
(6,'seasons','board'),
(7,'seasons','season'),
(35,'sessions','session'),
(22,'webhooks','attempt'),
(20,'webhooks','delivery'),
(21,'webhooks','webhook');
/*!40000 ALTER TABLE `django_content_type` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `django_migrations` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `app` varchar(255) NOT NULL,
  `name` varchar(255) NOT NULL,
  `applied` datetime(6) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=40 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `django_migrations` DISABLE KEYS */;
INSERT INTO `django_migrations` VALUES
(1,'players','0001_initial','2027-01-04 05:01:16.681281'),
(2,'contenttypes','0001_initial','2027-01-04 05:01:16.687029'),
(3,'auth','0001_initial','2027-01-04 05:01:16.741051'),
(4,'admin','0001_initial','2027-01-04 05:01:16.754989'),
(5,'admin','0002_logentry_remove_auto_add','2027-01-04 05:01:16.758703'),
(6,'admin','0003_logentry_add_action_flag_choices','2027-01-04 05:01:16.761588'),
(7,'contenttypes','0002_remove_content_type_name','2027-01-04 05:01:16.775296'),
(8,'auth','0002_alter_permission_name_max_length','2027-01-04 05:01:16.781968'),
(9,'auth','0003_alter_user_email_max_length','2027-01-04 05:01:16.787303'),
(10,'auth','0004_alter_user_username_opts','2027-01-04 05:01:16.790209'),
(11,'auth','0005_alter_user_last_login_null','2027-01-04 05:01:16.795886'),
(12,'auth','0006_require_contenttypes_0002','2027-01-04 05:01:16.796317'),
(13,'auth','0007_alter_validators_add_error_messages','2027-01-04 05:01:16.798811'),
(14,'auth','0008_alter_user_username_max_length','2027-01-04 05:01:16.803184'),
(15,'auth','0009_alter_user_last_name_max_length','2027-01-04 05:01:16.807469'),
(16,'auth','0010_alter_group_name_max_length','2027-01-04 05:01:16.811799'),
(17,'auth','0011_update_proxy_permissions','2027-01-04 05:01:16.815609'),
(18,'auth','0012_alter_user_first_name_max_length','2027-01-04 05:01:16.819858'),
(19,'axes','0001_initial','2027-01-04 05:01:16.824676'),
(20,'axes','0002_auto_20151217_2044','2027-01-04 05:01:16.847291'),
(21,'axes','0003_auto_20160322_0929','2027-01-04 05:01:16.851479'),
(22,'axes','0004_auto_20181024_1538','2027-01-04 05:01:16.855326'),
(23,'axes','0005_remove_accessattempt_trusted','2027-01-04 05:01:16.858480'),
(24,'axes','0006_remove_accesslog_trusted','2027-01-04 05:01:16.861326'),
(25,'axes','0007_alter_accessattempt_unique_together','2027-01-04 05:01:16.868636'),
(26,'axes','0008_accessfailurelog','2027-01-04 05:01:16.878158'),
(27,'axes','0009_add_session_hash','2027-01-04 05:01:16.882684'),
(28,'axes','0010_accessattemptexpiration','2027-01-04 05:01:16.888794'),
(29,'jobs','0001_initial','2027-01-04 05:01:16.898674'),
(30,'backoffice','0001_initial','2027-01-04 05:01:16.921758'),
(31,'seasons','0001_initial','2027-01-04 05:01:16.933528'),
(32,'seasons','0002_main_board','2027-01-04 05:01:16.940094'),
(33,'history','0001_initial','2027-01-04 05:01:16.992380'),
(34,'files','0001_initial','2027-01-04 05:01:17.004101'),
(35,'intake','0001_initial','2027-01-04 05:01:17.006638'),
(36,'pages','0001_initial','2027-01-04 05:01:17.036241'),
(37,'rankings','0001_initial','2027-01-04 05:01:17.067223'),
(38,'sessions','0001_initial','2027-01-04 05:01:17.072465'),
(39,'webhooks','0001_initial','2027-01-04 05:01:17.093592');
/*!40000 ALTER TABLE `django_migrations` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `django_session` (
  `session_key` varchar(40) NOT NULL,
  `session_data` longtext NOT NULL,
  `expire_date` datetime(6) NOT NULL,
  PRIMARY KEY (`session_key`),
  KEY `django_session_expire_date_a5c62663` (`expire_date`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `django_session` DISABLE KEYS */;
INSERT INTO `django_session` VALUES
('lq7pjikdw6glrsvo7avjjewzxfuwa49v','.eJxVjMsOwiAQRf-FtSEgjwGX7v0GAjMgVQNJaVfGf7dNutDtPefcNwtxXWpYR57DROzCJDv9biniM7cd0CO2e-fY2zJPie8KP-jgt075dT3cv4MaR91qb63TkHKxjs6KVLHKoSGjhQDtwaOXqEBicpAVFWMSbK4WRCit8IZ9vsyoN2k:1xkaCC:fGBYrOxWsSmQkbCAUfHYbWDXWcaUFSWhIpraXKYK63I','2027-01-18 05:01:24.152245');
/*!40000 ALTER TABLE `django_session` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `files_import` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `name` varchar(200) NOT NULL,
  `digest` varbinary(32) NOT NULL,
  `boards` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL CHECK (json_valid(`boards`)),
  `rows` bigint(20) NOT NULL,
  `adds` tinyint(1) NOT NULL,
  `started_at` bigint(20) NOT NULL,
  `ended_at` bigint(20) DEFAULT NULL,
  `busy_until` bigint(20) NOT NULL,
  `void_id` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `files_import_void_id_833e04d6_fk_history_void_id` (`void_id`),
  KEY `files_import_digest_d1ed5c8d` (`digest`),
  CONSTRAINT `files_import_void_id_833e04d6_fk_history_void_id` FOREIGN KEY (`void_id`) REFERENCES `history_void` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=3 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `files_import` DISABLE KEYS */;
INSERT INTO `files_import` VALUES
(1,'results.csv',0xD4D314F003BA94EB11DC624827FF3465CF5790FF12C9B71ECBAD28BAD3FE91C5,'[\"ladder\"]',3,0,1799038881912045,1799038881936393,0,NULL),
(2,'results.csv',0xA250C52399A0C60E898600E53BF24378A988D6B5C584DB0C19AA74B3A5D5310D,'[\"laps\"]',2,0,1799038882316911,1799038882338822,0,NULL);
/*!40000 ALTER TABLE `files_import` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `history_auditentry` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `at` datetime(6) NOT NULL,
  `actor` varchar(200) NOT NULL,
  `action` varchar(40) NOT NULL,
  `subject` longtext NOT NULL,
  `reason` varchar(500) NOT NULL,
  `user_id` varbinary(256) DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `history_auditentry_user_id_aeb9e34f` (`user_id`)
) ENGINE=InnoDB AUTO_INCREMENT=9 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `history_auditentry` DISABLE KEYS */;
INSERT INTO `history_auditentry` VALUES
(1,'2027-01-04 05:01:21.534914','command line','schedule season','cup long, 2025-01-01 00:00:00 UTC to 2999-01-01 00:00:00 UTC','',NULL),
(2,'2027-01-04 05:01:21.918901','command line','import','import 1 (results.csv): 3 of 3 rows are new','',NULL),
(3,'2027-01-04 05:01:22.323366','command line','import','import 2 (results.csv): 2 of 2 rows are new','',NULL),
(4,'2027-01-04 05:01:22.440140','key game (#1)','void','void 1: 1 event','A faulty match',NULL),
(5,'2027-01-04 05:01:22.450840','key game (#1)','ban','','',0x6368656174),
(6,'2027-01-04 05:01:22.455842','key game (#1)','ban','','',NULL),
(7,'2027-01-04 05:01:22.460791','key game (#1)','erase','a player','',NULL),
(8,'2027-01-04 05:01:24.145260','admin root','add webhook','Rewards','',NULL);
/*!40000 ALTER TABLE `history_auditentry` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `history_finalrow` (
  `position` int(11) NOT NULL,
  `shared_rank` int(11) NOT NULL,
  `place` varbinary(16) NOT NULL,
  `country` varchar(2) NOT NULL,
  `country_position` int(11) NOT NULL,
  `country_shared_rank` int(11) NOT NULL,
  `user_id` varbinary(256) NOT NULL,
  `table_id` bigint(20) NOT NULL,
  PRIMARY KEY (`table_id`,`position`),
  KEY `final_by_player` (`user_id`,`table_id`),
  KEY `final_by_country` (`table_id`,`country`,`country_position`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `history_finalrow` DISABLE KEYS */;
INSERT INTO `history_finalrow` VALUES
(1,1,0x7FFFFFFFFFFFFFF5800631E6E422F800,'',0,0,0x426F,2),
(1,1,0x7FFFFFFFFFFFFFE6800630D8FE6EB000,'',0,0,0x426F,3),
(2,2,0x7FFFFFFFFFFFFFF580063041480BBC00,'',0,0,0x416E6E,3);
/*!40000 ALTER TABLE `history_finalrow` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `history_finaltable` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `edits` bigint(20) NOT NULL,
  `totals` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL CHECK (json_valid(`totals`)),
  `last_key` varbinary(272) NOT NULL,
  `last_ties` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL CHECK (json_valid(`last_ties`)),
  `season_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `table_once` (`season_id`,`edits`),
  CONSTRAINT `history_finaltable_season_id_1fb494bd_fk_seasons_season_id` FOREIGN KEY (`season_id`) REFERENCES `seasons_season` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=4 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `history_finaltable` DISABLE KEYS */;
INSERT INTO `history_finaltable` VALUES
(2,0,'{\"\": 1}',0x7FFFFFFFFFFFFFF5800631E6E422F800426F,'{\"\": [\"7ffffffffffffff5\", 1]}',3),
(3,1,'{\"\": 2}',0x7FFFFFFFFFFFFFF580063041480BBC00416E6E,'{\"\": [\"7ffffffffffffff5\", 2]}',2);
/*!40000 ALTER TABLE `history_finaltable` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `history_gap` (
  `position` int(11) NOT NULL,
  `country` varchar(2) NOT NULL,
  `country_position` int(11) NOT NULL,
  `table_id` bigint(20) NOT NULL,
  PRIMARY KEY (`table_id`,`position`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `history_gap` DISABLE KEYS */;
/*!40000 ALTER TABLE `history_gap` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `history_void` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `state` varchar(10) NOT NULL,
  `created_at` datetime(6) NOT NULL,
  `actor` varchar(200) NOT NULL,
  `reason` varchar(500) NOT NULL,
  `filters` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL CHECK (json_valid(`filters`)),
  `season_ids` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL CHECK (json_valid(`season_ids`)),
  `total` bigint(20) NOT NULL,
  `done` bigint(20) NOT NULL,
  `reached` varbinary(256) NOT NULL,
  `fault` varchar(500) NOT NULL,
  `user_id` varbinary(256) DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `history_void_state_8f058c79` (`state`),
  KEY `history_void_user_id_9970a7db` (`user_id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `history_void` DISABLE KEYS */;
INSERT INTO `history_void` VALUES
(1,'voided','2027-01-04 05:01:22.438413','key game (#1)','A faulty match','{\"board\": \"wins\", \"event_id\": \"m2\"}','[5]',1,1,'','',NULL);
/*!40000 ALTER TABLE `history_void` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `history_voidedevent` (
  `ledger_id` bigint(20) NOT NULL,
  `season_id` bigint(20) NOT NULL,
  `user_id` varbinary(256) NOT NULL,
  `void_id` bigint(20) NOT NULL,
  PRIMARY KEY (`void_id`,`user_id`,`ledger_id`),
  KEY `voided_by_player` (`user_id`,`ledger_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `history_voidedevent` DISABLE KEYS */;
INSERT INTO `history_voidedevent` VALUES
(9,5,0x626F,1);
/*!40000 ALTER TABLE `history_voidedevent` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `intake_seenbody` (
  `digest` varbinary(16) NOT NULL,
  `seen_at` bigint(20) NOT NULL,
  PRIMARY KEY (`digest`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `intake_seenbody` DISABLE KEYS */;
/*!40000 ALTER TABLE `intake_seenbody` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `jobs_run` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `job` varchar(50) NOT NULL,
  `arguments` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL CHECK (json_valid(`arguments`)),
  `asked_by` varchar(200) NOT NULL,
  `asked_at` datetime(6) NOT NULL,
  `waiting_as` varchar(32) DEFAULT NULL,
  `running_as` varchar(32) DEFAULT NULL,
  `attempts` int(10) unsigned NOT NULL CHECK (`attempts` >= 0),
  `held_until` datetime(6) DEFAULT NULL,
  `done` bigint(20) NOT NULL,
  `total` bigint(20) NOT NULL,
  `finished_at` datetime(6) DEFAULT NULL,
  `failed` tinyint(1) NOT NULL,
  `outcome` longtext NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `waiting_as` (`waiting_as`),
  UNIQUE KEY `running_as` (`running_as`),
  KEY `jobs_run_finished_at_1e20394a` (`finished_at`),
  KEY `run_by_job` (`job`,`id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `jobs_run` DISABLE KEYS */;
INSERT INTO `jobs_run` VALUES
(1,'archive_seasons','{}','','2027-01-04 05:01:23.503645',NULL,NULL,1,'2027-01-04 05:01:31.505436',1,1,'2027-01-04 05:01:23.878920',0,'ladder 2025-03, revision 1; ladder 2025-04, revision 1');
/*!40000 ALTER TABLE `jobs_run` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `jobs_schedulelease` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `holder` varchar(100) NOT NULL,
  `held_until` datetime(6) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `jobs_schedulelease` DISABLE KEYS */;
/*!40000 ALTER TABLE `jobs_schedulelease` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `pages_dayoutline` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `day` date NOT NULL,
  `taken_at` bigint(20) NOT NULL,
  `marks` longblob NOT NULL,
  `season_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `day_outline_once` (`season_id`,`day`),
  KEY `pages_dayoutline_day_c084a8c1` (`day`),
  CONSTRAINT `pages_dayoutline_season_id_8039c799_fk_seasons_season_id` FOREIGN KEY (`season_id`) REFERENCES `seasons_season` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `pages_dayoutline` DISABLE KEYS */;
/*!40000 ALTER TABLE `pages_dayoutline` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `pages_ranksample` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `day` date NOT NULL,
  `rank` int(10) unsigned NOT NULL CHECK (`rank` >= 0),
  `taken_at` bigint(20) NOT NULL,
  `user_id` varbinary(256) NOT NULL,
  `season_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `rank_sample_once` (`user_id`,`season_id`,`day`),
  KEY `pages_ranksample_season_id_d4eea46c_fk_seasons_season_id` (`season_id`),
  KEY `rank_sample_by_day` (`day`),
  CONSTRAINT `pages_ranksample_season_id_d4eea46c_fk_seasons_season_id` FOREIGN KEY (`season_id`) REFERENCES `seasons_season` (`id`),
  CONSTRAINT `pages_ranksample_user_id_532e0eb7_fk_players_player_user_id` FOREIGN KEY (`user_id`) REFERENCES `players_player` (`user_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `pages_ranksample` DISABLE KEYS */;
/*!40000 ALTER TABLE `pages_ranksample` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `pages_sampledday` (
  `day` date NOT NULL,
  PRIMARY KEY (`day`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `pages_sampledday` DISABLE KEYS */;
/*!40000 ALTER TABLE `pages_sampledday` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `players_erasure` (
  `digest` varbinary(16) NOT NULL,
  `erased_at` bigint(20) NOT NULL,
  `banned` tinyint(1) NOT NULL,
  PRIMARY KEY (`digest`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `players_erasure` DISABLE KEYS */;
INSERT INTO `players_erasure` VALUES
(0x3DA0E947FD7C3ACE448C154CDA7B6D04,1799038882463476,1);
/*!40000 ALTER TABLE `players_erasure` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `players_erasurekey` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `secret` varbinary(32) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `players_erasurekey` DISABLE KEYS */;
INSERT INTO `players_erasurekey` VALUES
(1,0xAA95B083CD4D3F8DB5385B4E0B3A6F0DBAFF392CB91DFD344F33E0ED5EEB4F80);
/*!40000 ALTER TABLE `players_erasurekey` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `players_player` (
  `user_id` varbinary(256) NOT NULL,
  `user_name` varchar(100) NOT NULL,
  `search_key` varbinary(48) NOT NULL,
  `country` varchar(2) NOT NULL,
  `avatar_url` varchar(1000) NOT NULL,
  `banned` tinyint(1) NOT NULL,
  PRIMARY KEY (`user_id`),
  KEY `players_player_search_key_eefac72a` (`search_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `players_player` DISABLE KEYS */;
INSERT INTO `players_player` VALUES
(0x416E6E,'Ann',0x616E6E,'','',0),
(0x426F,'Bo',0x626F,'','',0),
(0x446167,'Dag',0x646167,'','',0),
(0x5A6FC3AB,'Zoë',0x7A6F65,'SE','https://example.com/z.png',0),
(0x616E6E,'[ABC] Ann',0x5B6162635D20616E6E,'SE','',0),
(0x626F,'bo',0x626F,'NO','',0),
(0x6368656174,'cheat',0x6368656174,'','',1);
/*!40000 ALTER TABLE `players_player` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `rankings_apikey` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `name` varchar(100) NOT NULL,
  `digest` varbinary(32) NOT NULL,
  `scopes` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL CHECK (json_valid(`scopes`)),
  `boards` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL CHECK (json_valid(`boards`)),
  `created_at` datetime(6) NOT NULL,
  `revoked_at` datetime(6) DEFAULT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `digest` (`digest`)
) ENGINE=InnoDB AUTO_INCREMENT=3 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `rankings_apikey` DISABLE KEYS */;
INSERT INTO `rankings_apikey` VALUES
(1,'game',0x6F9BAE0A8340C704859035F5CFE258EE09F4719B03ECC70FF84A1FF7190C8C39,'[\"moderate\", \"write\"]','[]','2027-01-04 05:01:18.375260',NULL),
(2,'cup server',0x0162A8B69CFD7ACDD310BF29B2F5592F5CC699FC3DF2DEB0978B3C1AB05659BA,'[\"write\"]','[\"cup\"]','2027-01-04 05:01:18.702780',NULL);
/*!40000 ALTER TABLE `rankings_apikey` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `rankings_event` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `event_id` varbinary(256) NOT NULL,
  `points` bigint(20) NOT NULL,
  `at` bigint(20) NOT NULL,
  `version` bigint(20) DEFAULT NULL,
  `metadata` varbinary(2048) DEFAULT NULL,
  `correction` varchar(500) NOT NULL,
  `import_id` bigint(20) DEFAULT NULL,
  `received_at` bigint(20) NOT NULL,
  `void_id` bigint(20) DEFAULT NULL,
  `board_id` bigint(20) NOT NULL,
  `key_id` bigint(20) DEFAULT NULL,
  `user_id` varbinary(256) NOT NULL,
  `season_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `event_once` (`event_id`,`board_id`,`user_id`),
  KEY `event_by_player` (`user_id`,`season_id`),
  KEY `event_by_receipt` (`received_at`)
) ENGINE=InnoDB AUTO_INCREMENT=16 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `rankings_event` DISABLE KEYS */;
INSERT INTO `rankings_event` VALUES
(1,0x2F69312E303030303030303164,10,1741906800000000,NULL,NULL,'',1,1799038881924159,NULL,5,NULL,0x416E6E,2),
(2,0x2F69312E303030303030303264,5,1741906800000000,NULL,NULL,'',1,1799038881924159,NULL,5,NULL,0x426F,2),
(3,0x2F69312E303030303030303364,10,1743717600000000,NULL,NULL,'',1,1799038881924159,NULL,5,NULL,0x426F,3),
(4,0x2F69322E303030303030303175,83456,1799038882316911,NULL,NULL,'',2,1799038882328400,NULL,3,NULL,0x416E6E,4),
(5,0x2F69322E303030303030303275,82001,1799038882316912,NULL,NULL,'',2,1799038882328400,NULL,3,NULL,0x446167,4),
(6,0x6D31,30,1799038882414848,NULL,NULL,'',NULL,1799038882414848,NULL,2,1,0x616E6E,5),
(7,0x6D31,20,1799038882422377,NULL,0x7B226D6170223A2264756E6573227D,'',NULL,1799038882422377,NULL,2,1,0x626F,5),
(8,0x2F3636343337363138363234386463326635346164333465302E30,20,1799038882423949,NULL,NULL,'',NULL,1799038882423949,NULL,2,1,0x5A6FC3AB,5),
(9,0x6D32,50,1799038882425388,NULL,NULL,'',NULL,1799038882425388,1,2,1,0x626F,5),
(10,0x2F3636343337363138363330336237313835623137656363302E30,999,1799038882426939,NULL,NULL,'',NULL,1799038882426939,NULL,2,1,0x6368656174,5),
(12,0x2F3636343337363138363361643733343836346265646430302E30,9007199254740993,1799038882429655,NULL,NULL,'',NULL,1799038882429655,NULL,6,1,0x616E6E,1),
(13,0x2F3636343337363138363361643733343836346265646430302E31,-2,1799038882429655,NULL,NULL,'',NULL,1799038882429655,NULL,6,1,0x626F,1),
(14,0x2F3636343337363138363430636361613063306262396637302E30,1612,1799038882431180,41,NULL,'',NULL,1799038882431180,NULL,4,1,0x616E6E,6),
(15,0x2F3636343337363139636337656337303234623035643663302E30,20,1742558400000000,NULL,NULL,'A game that was left out',NULL,1799038883907564,NULL,5,1,0x426F,2);
/*!40000 ALTER TABLE `rankings_event` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `rankings_outboxrow` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `user_ids` longblob NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=16 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `rankings_outboxrow` DISABLE KEYS */;
/*!40000 ALTER TABLE `rankings_outboxrow` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `rankings_pulse` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `beats` bigint(20) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `rankings_pulse` DISABLE KEYS */;
INSERT INTO `rankings_pulse` VALUES
(1,40);
/*!40000 ALTER TABLE `rankings_pulse` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `rankings_standing` (
  `sort_key` varbinary(272) DEFAULT NULL,
  `country` varchar(2) NOT NULL,
  `revision` bigint(20) NOT NULL,
  `score` bigint(20) DEFAULT NULL,
  `points` bigint(20) DEFAULT NULL,
  `at` bigint(20) DEFAULT NULL,
  `version` bigint(20) DEFAULT NULL,
  `is_correction` tinyint(1) DEFAULT NULL,
  `event_id` varbinary(256) DEFAULT NULL,
  `user_id` varbinary(256) NOT NULL,
  `season_id` bigint(20) NOT NULL,
  PRIMARY KEY (`season_id`,`user_id`),
  KEY `standing_in_order` (`season_id`,`sort_key`,`country`),
  KEY `standing_by_player` (`user_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `rankings_standing` DISABLE KEYS */;
INSERT INTO `rankings_standing` VALUES
(0x7FDFFFFFFFFFFFFE8006643761863AD7616E6E,'SE',1799038882429655,9007199254740993,9007199254740993,1799038882429655,NULL,0,'',0x616E6E,1),
(0x80000000000000018006643761863AD7626F,'NO',1799038882429655,-2,-2,1799038882429655,NULL,0,'',0x626F,1),
(0x7FFFFFFFFFFFFFF580063041480BBC00416E6E,'',1799038881924159,10,10,1741906800000000,NULL,0,'',0x416E6E,2),
(0x7FFFFFFFFFFFFFE6800630D8FE6EB000426F,'',1799038883907564,25,20,1742558400000000,NULL,1,'',0x426F,2),
(0x7FFFFFFFFFFFFFF5800631E6E422F800426F,'',1799038881924159,10,10,1743717600000000,NULL,0,'',0x426F,3),
(0x8000000000014600800664376184826F416E6E,'',1799038882328400,83456,83456,1799038882316911,NULL,0,'',0x416E6E,4),
(0x80000000000140518006643761848270446167,'',1799038882328400,82001,82001,1799038882316912,NULL,0,'',0x446167,4),
(0x7FFFFFFFFFFFFFEB800664376186248D5A6FC3AB,'SE',1799038882423949,20,20,1799038882423949,NULL,0,'',0x5A6FC3AB,5),
(0x7FFFFFFFFFFFFFE18006643761860100616E6E,'SE',1799038882414848,30,30,1799038882414848,NULL,0,'',0x616E6E,5),
(0x7FFFFFFFFFFFFFEB8006643761861E69626F,'NO',1799038882443481,20,20,1799038882422377,NULL,0,0x6D31,0x626F,5),
(NULL,'',1799038882452169,999,999,1799038882426939,NULL,0,'',0x6368656174,5),
(0x7FFFFFFFFFFFF9B380066437618640CC616E6E,'SE',1799038882431180,1612,1612,1799038882431180,41,0,'',0x616E6E,6);
/*!40000 ALTER TABLE `rankings_standing` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `seasons_board` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `slug` varbinary(200) NOT NULL,
  `name` varchar(100) NOT NULL,
  `rule` varchar(10) NOT NULL,
  `order` varchar(10) NOT NULL,
  `ties` varchar(10) NOT NULL,
  `period` varchar(10) NOT NULL,
  `timezone` varchar(64) NOT NULL,
  `decimals` smallint(5) unsigned NOT NULL CHECK (`decimals` >= 0),
  `format` varchar(10) NOT NULL,
  `grace` int(10) unsigned NOT NULL CHECK (`grace` >= 0),
  `min_points` longtext DEFAULT NULL,
  `max_points` longtext DEFAULT NULL,
  `partitions` smallint(5) unsigned NOT NULL CHECK (`partitions` >= 0),
  `score_ranges` longtext NOT NULL,
  `split_id` bigint(20) NOT NULL,
  `earlier_splits` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL CHECK (json_valid(`earlier_splits`)),
  `revision` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `slug` (`slug`)
) ENGINE=InnoDB AUTO_INCREMENT=7 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `seasons_board` DISABLE KEYS */;
INSERT INTO `seasons_board` VALUES
(1,0x6D61696E,'','add','high','shared','monthly','UTC',0,'number',300,NULL,NULL,1,'',0,'[]',1),
(2,0x77696E73,'Wins','add','high','shared','none','UTC',0,'number',300,NULL,'1000',1,'',0,'[]',2),
(3,0x6C617073,'','best','low','earliest','none','UTC',3,'time',300,NULL,NULL,1,'',0,'[]',2),
(4,0x626C69747A,'','latest','high','shared','none','UTC',0,'number',300,NULL,NULL,1,'',0,'[]',2),
(5,0x6C6164646572,'','add','high','shared','monthly','Europe/Berlin',1,'number',300,NULL,NULL,1,'',0,'[]',7),
(6,0x637570,'','add','high','shared','manual','UTC',0,'number',300,NULL,NULL,1,'',0,'[]',2);
/*!40000 ALTER TABLE `seasons_board` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `seasons_season` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `slug` varbinary(200) NOT NULL,
  `starts_at` datetime(6) DEFAULT NULL,
  `ends_at` datetime(6) DEFAULT NULL,
  `index_name` varchar(16) NOT NULL,
  `index_epoch` bigint(20) NOT NULL,
  `shut` tinyint(1) NOT NULL,
  `edits` bigint(20) NOT NULL,
  `revision` int(10) unsigned NOT NULL CHECK (`revision` >= 0),
  `ranked_edits` bigint(20) DEFAULT NULL,
  `final_ties` varchar(10) NOT NULL,
  `board_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `season_by_slug` (`board_id`,`slug`),
  CONSTRAINT `seasons_season_board_id_6b16df82_fk_seasons_board_id` FOREIGN KEY (`board_id`) REFERENCES `seasons_board` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=7 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `seasons_season` DISABLE KEYS */;
INSERT INTO `seasons_season` VALUES
(1,0x6C6F6E67,'2025-01-01 00:00:00.000000','2999-01-01 00:00:00.000000','3fe1778a5e8ecfb1',0,0,0,0,NULL,'',6),
(2,0x323032352D3033,'2025-02-28 23:00:00.000000','2025-03-31 22:00:00.000000','363d48473b9b8ccc',0,1,1,2,1,'shared',5),
(3,0x323032352D3034,'2025-03-31 22:00:00.000000','2025-04-30 22:00:00.000000','796cc28d7e973d75',0,1,0,1,0,'shared',5),
(4,0x616C6C,NULL,NULL,'e1863f75819ef8d5',0,0,0,0,NULL,'',3),
(5,0x616C6C,NULL,NULL,'da784d3641f970c5',0,0,0,0,NULL,'',2),
(6,0x616C6C,NULL,NULL,'c7670a11562e8eaa',0,0,0,0,NULL,'',4);
/*!40000 ALTER TABLE `seasons_season` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `webhooks_attempt` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `at` datetime(6) NOT NULL,
  `status` smallint(5) unsigned DEFAULT NULL CHECK (`status` >= 0),
  `detail` longtext NOT NULL,
  `delivery_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `webhooks_attempt_delivery_id_bb1708b1_fk_webhooks_delivery_id` (`delivery_id`),
  CONSTRAINT `webhooks_attempt_delivery_id_bb1708b1_fk_webhooks_delivery_id` FOREIGN KEY (`delivery_id`) REFERENCES `webhooks_delivery` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `webhooks_attempt` DISABLE KEYS */;
/*!40000 ALTER TABLE `webhooks_attempt` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `webhooks_delivery` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `message_id` varchar(40) NOT NULL,
  `event` varchar(30) NOT NULL,
  `subject` varchar(150) NOT NULL,
  `body` longtext NOT NULL,
  `created_at` datetime(6) NOT NULL,
  `due_at` datetime(6) DEFAULT NULL,
  `failures` int(10) unsigned NOT NULL CHECK (`failures` >= 0),
  `delivered_at` datetime(6) DEFAULT NULL,
  `webhook_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `webhooks_delivery_webhook_id_27345d75_fk_webhooks_webhook_id` (`webhook_id`),
  KEY `webhooks_delivery_due_at_0a6ea2cc` (`due_at`),
  CONSTRAINT `webhooks_delivery_webhook_id_27345d75_fk_webhooks_webhook_id` FOREIGN KEY (`webhook_id`) REFERENCES `webhooks_webhook` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `webhooks_delivery` DISABLE KEYS */;
/*!40000 ALTER TABLE `webhooks_delivery` ENABLE KEYS */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `webhooks_webhook` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `url` varchar(500) NOT NULL,
  `description` varchar(100) NOT NULL,
  `secret` varchar(64) NOT NULL,
  `active` tinyint(1) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

/*!40000 ALTER TABLE `webhooks_webhook` DISABLE KEYS */;
INSERT INTO `webhooks_webhook` VALUES
(1,'http://127.0.0.1:9/hook','Rewards','whsec_VOcDp3Gc4WlGdsaAvJdU6xsfwEegfsJ9Mtx0444fG3M=',1);
/*!40000 ALTER TABLE `webhooks_webhook` ENABLE KEYS */;
/*!40103 SET TIME_ZONE=@OLD_TIME_ZONE */;

/*!40101 SET SQL_MODE=@OLD_SQL_MODE */;
/*!40014 SET FOREIGN_KEY_CHECKS=@OLD_FOREIGN_KEY_CHECKS */;
/*!40014 SET UNIQUE_CHECKS=@OLD_UNIQUE_CHECKS */;
/*!40101 SET CHARACTER_SET_CLIENT=@OLD_CHARACTER_SET_CLIENT */;
/*!40101 SET CHARACTER_SET_RESULTS=@OLD_CHARACTER_SET_RESULTS */;
/*!40101 SET COLLATION_CONNECTION=@OLD_COLLATION_CONNECTION */;
/*!40111 SET SQL_NOTES=@OLD_SQL_NOTES */;

